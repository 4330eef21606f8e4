package org.apache.spark.sql.accel.exec.scan

import java.nio.ByteBuffer

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.hadoop.util.functional.FutureIO

import org.apache.spark.sql.accel.runtime.OpenFile
import org.apache.spark.sql.accel.shim.RangeReads

/** A file that is open for random reads. Knowing its length saves an object store a request. */
private[accel] final class HadoopFile(system: FileSystem, path: Path, length: Long)
    extends OpenFile {
  private val stream = {
    val builder = system.openFile(path)
    builder.opt("fs.option.openfile.length", length.toString)
    builder.opt("fs.option.openfile.read.policy", "random")
    FutureIO.awaitFuture(builder.build())
  }

  override def read(ranges: Seq[(Long, Int)]): Iterator[ByteBuffer] =
    RangeReads.read(stream, ranges)

  override def close(): Unit = stream.close()
}
