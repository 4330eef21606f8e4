package org.apache.spark.sql.accel.exec

/**
 * Defines the SQL metrics that native nodes show, and maps the sidecar's names for them to Spark's.
 * Where Spark's operator has the same metric, the native node uses Spark's key.
 */
package object metrics
