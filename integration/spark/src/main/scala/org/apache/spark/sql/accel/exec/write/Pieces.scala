package org.apache.spark.sql.accel.exec.write

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Reads the output of a native write, in which each file is a series of pieces. A piece is a row
 * with the file's partition values, a chunk of its bytes, a row count that is zero except in the
 * file's last piece, and any statistics. It is valid until the next piece is asked for.
 *
 * @param keys the number of partition values
 */
private[accel] final class Pieces private (output: Iterator[InternalRow], keys: Int) {
  private val rows = output.buffered

  /**
   * The output of a write with `FileLayout.deletes` also has a row for each delete. Returns the
   * pieces alone, and passes those rows to `delete` as it comes by them.
   */
  def withoutDeletes(delete: InternalRow => Unit): Pieces = {
    val pieces = output.filter { row =>
      if (row.isNullAt(keys)) delete(row)
      !row.isNullAt(keys)
    }
    new Pieces(pieces, keys)
  }

  def hasFile: Boolean = rows.hasNext

  /** The first piece of the next file. */
  def first: InternalRow = rows.head

  /** Passes the bytes of the next file to `append`, and returns its last piece. */
  def copyFile(append: Array[Byte] => Unit): InternalRow = {
    var piece: InternalRow = null
    while (piece == null || rowCount(piece) == 0) {
      piece = rows.next()
      append(piece.getBinary(keys))
    }
    piece
  }

  def rowCount(last: InternalRow): Long = last.getLong(keys + 1)
}

private[accel] object Pieces {
  def apply(batches: Iterator[ColumnarBatch], keys: Int): Pieces =
    new Pieces(batches.flatMap(_.rowIterator().asScala), keys)
}
