package org.apache.spark.sql.accel.frame

import java.io.{ByteArrayInputStream, EOFException, InputStream}

import com.google.common.io.ByteStreams

import org.apache.spark.sql.accel.frame.Format._
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.types.DataType

/**
 * The rows `[from, until)` of a stream of frames, as a stream of frames. Frames before the range
 * are skipped and those within it are passed on, so only the two at its ends are decoded.
 */
private[accel] final class FrameSlice(
    source: InputStream,
    from: Long,
    until: Long,
    types: Seq[DataType],
    cipher: Option[FrameCipher])
    extends InputStream {
  private var rowsPassed = 0L
  private var pending = InputStream.nullInputStream()

  override def read(into: Array[Byte], offset: Int, length: Int): Int = {
    while (pending.available() == 0 && rowsPassed < until) {
      pending = new ByteArrayInputStream(sliceOfNextFrame())
    }
    pending.read(into, offset, length)
  }

  override def read(): Int = readNBytes(1).headOption.fold(-1)(_ & 0xff)

  override def close(): Unit = source.close()

  private def sliceOfNextFrame(): Array[Byte] = {
    val header =
      FrameReader.readHeader(source).getOrElse(throw new EOFException("the frames end too early"))
    val (rows, bodyBytes) = (rowsOf(header.array), header.getInt(4))
    val (start, end) = ((from - rowsPassed).max(0), (until - rowsPassed).min(rows.toLong))
    rowsPassed += rows
    if (start >= end) {
      ByteStreams.skipFully(source, bodyBytes.toLong)
      Array.emptyByteArray
    } else {
      val frame = java.util.Arrays.copyOf(header.array, HeaderBytes + bodyBytes)
      ByteStreams.readFully(source, frame, HeaderBytes, bodyBytes)
      if (end - start == rows) frame else cut(frame, start.toInt, end.toInt)
    }
  }

  private def cut(frame: Array[Byte], start: Int, end: Int): Array[Byte] = {
    val batch = FrameReader.read(new ByteArrayInputStream(frame), types, cipher).get
    val toUnsafe = UnsafeProjection.create(types.toArray)
    val rows = Iterator.range(start, end).map(i => toUnsafe(batch.getRow(i)).copy())
    val frames = FrameWriter.frames(rows, types)
    Array.concat(cipher.fold(frames)(key => frames.map(key.encrypt)).toSeq: _*)
  }
}
