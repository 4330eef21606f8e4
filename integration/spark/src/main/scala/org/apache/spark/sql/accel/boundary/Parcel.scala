package org.apache.spark.sql.accel.boundary

import io.accel.proto.Batch

/** A batch of at most 4,096 rows that can copy itself into shared memory. */
trait Parcel {
  def rows: Int

  /** At least the number of bytes that `moveTo` writes. */
  def size: Long

  /** Copies the rows to `region`, describes them in `batch`, and returns the offset after them. */
  def moveTo(region: MappedRegion, offset: Long, batch: Batch.Builder): Long
}
