package org.apache.spark.sql.accel.exec.shuffle

import java.io.{EOFException, FilterInputStream, InputStream}

/**
 * Wraps a fetched shuffle block, and throws if its file was truncated. Frames have their own
 * checksums, but those cannot detect a cut that falls between two frames.
 *
 * Spark reads the blocks of other executors on the same machine directly from their files, through
 * a `LimitedInputStream`. That stream ends silently with the file, and does not reveal its length.
 * But a file can be skipped past its end, so `skip(1)` succeeds exactly if the block should have
 * had more bytes.
 */
private[exec] final class TruncationDetector(block: InputStream) extends FilterInputStream(block) {
  override def read(): Int = checked(in.read())

  override def read(into: Array[Byte], offset: Int, length: Int): Int =
    checked(in.read(into, offset, length))

  private def checked(result: Int): Int =
    if (result < 0 && in.skip(1) > 0) throw new EOFException("the shuffle file is truncated")
    else result
}
