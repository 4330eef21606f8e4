package org.apache.spark.sql.accel

/**
 * The search index, which `docs/search-index.md` describes. It is a folder beside a table's data,
 * with a manifest and an entry for each data file. The engine writes and reads the entries, and
 * alone decides whether one fits its file. The plugin finds the folder, runs the job that fills it,
 * and warns the user.
 */
package object search
