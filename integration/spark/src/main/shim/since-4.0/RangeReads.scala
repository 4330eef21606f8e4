package org.apache.spark.sql.accel.shim

import java.nio.ByteBuffer
import java.util.concurrent.TimeUnit

import scala.jdk.CollectionConverters._

import org.apache.hadoop.fs.{FileRange, FSDataInputStream}
import org.apache.hadoop.util.functional.FutureIO

private[accel] object RangeReads {

  /**
   * Reads the ranges of a file, each given as an offset and a length. A vectored read lets an
   * object store fetch them in parallel. The timeout is that of Spark's Parquet reader.
   */
  def read(file: FSDataInputStream, ranges: Seq[(Long, Int)]): Iterator[ByteBuffer] = {
    val parts = ranges.map { case (offset, length) => FileRange.createFileRange(offset, length) }
    file.readVectored(parts.asJava, (bytes: Int) => ByteBuffer.allocate(bytes))
    parts.iterator.map(part => FutureIO.awaitFuture(part.getData, 5, TimeUnit.MINUTES))
  }
}
