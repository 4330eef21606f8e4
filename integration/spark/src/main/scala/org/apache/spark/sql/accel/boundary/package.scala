package org.apache.spark.sql.accel

/**
 * Converts the data that passes between Spark and the sidecar: types, literals, and batches of
 * columns. Batches travel in regions, which are blocks of memory that both processes map.
 *
 * Nothing here sends messages to the sidecar or owns a region. Spark reads the sidecar's columns in
 * place, without a copy, and every offset that the sidecar sends is checked before it is used.
 */
package object boundary
