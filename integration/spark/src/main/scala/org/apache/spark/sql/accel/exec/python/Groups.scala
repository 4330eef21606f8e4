package org.apache.spark.sql.accel.exec.python

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{RowOrdering, UnsafeProjection}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Finds where groups end in batches that are sorted by their keys. Keys are equal if Spark's
 * ordering says so, as in its `GroupedIterator`.
 *
 * @param keys the position and the type of each key column
 */
private[accel] final class Groups(keys: Seq[(Int, DataType)]) {
  private val ordering = RowOrdering.createNaturalAscendingOrdering(keys.map(_._2))
  private val copy = UnsafeProjection.create(keys.map(_._2).toArray)
  private var key: InternalRow = _

  /** Makes the group of this row the current one. */
  def startAt(batch: ColumnarBatch, row: Int): Unit = key = copy(keysOf(batch).getRow(row))

  /** How many rows from `start` on belong to the current group. */
  def rowsFrom(batch: ColumnarBatch, start: Int): Int = {
    val rows = keysOf(batch)
    Bisect.first(batch.numRows - start)(i => ordering.compare(key, rows.getRow(start + i)) != 0)
  }

  private def keysOf(batch: ColumnarBatch) =
    new ColumnarBatch(keys.map(key => batch.column(key._1)).toArray, batch.numRows)
}
