package org.apache.spark.sql.accel.boundary

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Rows or batches that Spark produces as input to a native fragment. If the iterator is
 * `AutoCloseable`, the `Adapter` that reads it closes it.
 */
sealed trait Source {
  def types: Seq[DataType]
  def iterator: Iterator[AnyRef]
}

object Source {
  final case class Rows(types: Seq[DataType], iterator: Iterator[InternalRow]) extends Source
  final case class Batches(types: Seq[DataType], iterator: Iterator[ColumnarBatch]) extends Source
  final case class Parcels(types: Seq[DataType], iterator: Iterator[Parcel]) extends Source
}
