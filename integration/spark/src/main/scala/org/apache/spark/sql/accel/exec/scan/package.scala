package org.apache.spark.sql.accel.exec

/**
 * Feeds a native Parquet scan. Spark lists, prunes and packs the files as usual, and this package
 * describes each task's splits to the sidecar. Spark's own reader is always ready to take over a
 * split that the sidecar cannot read exactly as Spark would.
 */
package object scan
