package org.apache.spark.sql.accel.exec.shuffle

import java.io.File

import io.accel.proto

/** The work of a map task, not yet started: a native fragment, or Spark's operators in a rescue. */
private[exec] trait MapTask {

  /** Runs the task, and writes its rows to `file` as frames, one partition after another. */
  def writeShuffle(file: File, checksumRows: Boolean): MapTask.Result
}

private[exec] object MapTask {

  /** A task that is known to have no rows. */
  final class Empty(partitions: Int) extends MapTask {
    override def writeShuffle(file: File, checksumRows: Boolean): Result = {
      file.createNewFile()
      Result(new Array(partitions), rows = 0, rowBytes = 0, nanos = 0, checksum = 0)
    }
  }

  /**
   * What a map task wrote.
   *
   * @param lengths the bytes of each partition in the file
   * @param rowBytes the size that the rows would have as `UnsafeRow`s
   * @param heavyBlocks see [[RowCounts]]
   */
  final case class Result(
      lengths: Array[Long],
      rows: Long,
      rowBytes: Long,
      nanos: Long,
      checksum: Long,
      heavyBlocks: Seq[proto.HeavyBlock] = Nil)
}
