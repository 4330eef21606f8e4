package org.apache.spark.sql.execution.python.accel

import java.io.File
import java.nio.ByteBuffer

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.execution.python.HybridRowQueue
import org.apache.spark.util.Utils

/**
 * A queue of byte strings in the task's memory, which spills, and is freed when the task ends. It is
 * the queue in which Spark's own operator keeps its rows, and each string poses as a row.
 */
private[sql] final class ByteQueue(context: TaskContext) {
  private val rows =
    HybridRowQueue(context.taskMemoryManager(), new File(Utils.getLocalDir(SparkEnv.get.conf)), 0)
  private val added = new UnsafeRow(0)

  context.addTaskCompletionListener[Unit](_ => rows.close())

  /** Adds a copy of the first `size` bytes, which must be a multiple of 8. */
  def add(bytes: Array[Byte], size: Int): Unit = {
    added.pointTo(bytes, size)
    rows.add(added)
  }

  def remove(): ByteBuffer = ByteBuffer.wrap(rows.remove().getBytes)
}
