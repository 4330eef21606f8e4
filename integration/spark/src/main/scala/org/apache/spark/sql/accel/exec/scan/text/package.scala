package org.apache.spark.sql.accel.exec.scan

/**
 * Scans of CSV, JSON lines and plain text. The engine decodes the ordinary records, and depends on
 * this package for three things: the lines of a compressed file, the rows of an unusual record, and
 * the rest of a split that it cannot finish. Spark's own classes do all three.
 */
package object text
