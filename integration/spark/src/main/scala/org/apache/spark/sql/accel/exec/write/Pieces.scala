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
private[accel] final class Pieces(batches: Iterator[ColumnarBatch], keys: Int) {
  private val rows = batches.flatMap(_.rowIterator().asScala).buffered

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
