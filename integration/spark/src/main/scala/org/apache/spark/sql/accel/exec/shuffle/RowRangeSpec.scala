package org.apache.spark.sql.accel.exec.shuffle

import org.apache.spark.sql.execution.PartialReducerPartitionSpec

/** The rows `[from, until)` of a shuffle block that has `total` rows. */
private[accel] final case class RowRange(from: Long, until: Long, total: Long) {

  /** The range's part of a block of this many bytes. */
  def share(bytes: Long): Long = (bytes.toDouble * (until - from) / total).toLong
}

/**
 * Asks a native shuffle for some of the rows of one block. Spark's own specs go no finer than a
 * block, which is too coarse if a few map tasks wrote all the rows of a hot key.
 *
 * Only for a shuffle whose `allowsRowRanges` is true.
 */
private[accel] final class RowRangeSpec(reducer: Int, mapper: Int, val rows: RowRange, bytes: Long)
    extends PartialReducerPartitionSpec(reducer, mapper, mapper + 1, bytes)
