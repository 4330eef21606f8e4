package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.datasources.WriteFilesExec

/** How Spark runs the tasks of a file write, since Spark 4.0. */
private[accel] object WriteTasks {

  /** Whether a task reports the errors of its query too as TASK_WRITE_FAILED. */
  def wrapsAllErrors: Boolean = false

  /** Whether the write command would recognize a `WriteFilesNode` in the place of `op`. */
  def canReplace(op: WriteFilesExec): Boolean = true
}
