package org.apache.spark.sql.accel

/**
 * What Delta and Iceberg have in common. Their own libraries still plan scans, load deletes, name
 * files and commit. Accel only decodes and encodes the Parquet files, and runs the plans in between.
 *
 * The code for each format is in `src/main/delta` and `src/main/iceberg`. It is compiled against the
 * format's library, which users supply, so only [[TableFormats]] may load it.
 */
package object table
