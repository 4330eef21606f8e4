package org.apache.spark.sql.accel.frame

import java.io.RandomAccessFile
import java.nio.{ByteBuffer, ByteOrder}

import scala.collection.compat._

/** The position and size of one frame (a serialized batch) in a file, and its number of rows. */
private[accel] final case class Extent(offset: Long, bytes: Long, rows: Int)

private[accel] object Extent {

  /** Lists the frames between two offsets of a file. Only their headers are read. */
  def between(file: RandomAccessFile, start: Long, end: Long): Vector[Extent] = {
    val header = ByteBuffer.allocate(Format.HeaderBytes).order(ByteOrder.LITTLE_ENDIAN)
    Vector.unfold(start) { offset =>
      Option.when(offset < end) {
        file.seek(offset)
        file.readFully(header.array)
        val bytes = Format.HeaderBytes + Integer.toUnsignedLong(header.getInt(4))
        Extent(offset, bytes, header.getShort(2).toInt) -> (offset + bytes)
      }
    }
  }
}
