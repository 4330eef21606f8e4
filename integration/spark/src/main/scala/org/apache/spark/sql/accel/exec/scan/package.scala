package org.apache.spark.sql.accel.exec

/**
 * Feeds a native scan. Its [[ScanSource]] lists, prunes and packs the files as usual, and this
 * package describes each task's splits to the sidecar. The source's own reader is always ready to
 * take over a split that the sidecar cannot read exactly as that reader would.
 */
package object scan
