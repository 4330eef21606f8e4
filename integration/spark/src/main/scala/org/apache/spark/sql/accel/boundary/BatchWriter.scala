package org.apache.spark.sql.accel.boundary

import io.accel.proto.Batch

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarBatch}

/**
 * Buffers rows on the heap, column by column, until they are copied to shared memory as a batch.
 */
private[boundary] final class BatchWriter(types: Seq[DataType]) extends Parcel {
  private val columns = types.map(ColumnWriter(_)).toArray

  var rows = 0

  /**
   * An estimate of the buffered bytes. Unlike the exact method `size`, it is a running total, and
   * so is cheap to check after every row.
   */
  var roughSize = 0L

  def append(row: InternalRow): Unit = {
    roughSize += ColumnWriter.appendRow(columns, row)
    rows += 1
  }

  def append(batch: ColumnarBatch, start: Int, count: Int): Unit = {
    for (i <- columns.indices) {
      roughSize += columns(i).appendAll(new ColumnarArray(batch.column(i), start, count))
    }
    rows += count
  }

  /** The exact number of bytes that `moveTo` will write. */
  def size: Long = columns.map(_.size).sum

  /** Copies the buffered rows to `region` and clears the buffer. Returns the offset after them. */
  def moveTo(region: MappedRegion, offset: Long, batch: Batch.Builder): Long = {
    batch.setRows(rows)
    rows = 0
    roughSize = 0
    columns.foldLeft(offset)((at, column) => column.moveTo(region, at, batch.addColumnsBuilder()))
  }
}
