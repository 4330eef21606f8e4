package org.apache.spark.sql.accel.shim

import java.nio.ByteBuffer

import org.apache.hadoop.fs.FSDataInputStream

private[accel] object RangeReads {

  /**
   * Reads the ranges of a file, each given as an offset and a length, one after another. The Hadoop
   * that comes with Spark 3.5 has no vectored reads.
   */
  def read(file: FSDataInputStream, ranges: Seq[(Long, Int)]): Iterator[ByteBuffer] =
    ranges.iterator.map { case (offset, length) =>
      val bytes = new Array[Byte](length)
      file.readFully(offset, bytes)
      ByteBuffer.wrap(bytes)
    }
}
