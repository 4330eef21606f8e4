package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.accel.shim.PlanNodes.WriteFilesNode
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.{V1WritesUtils, WriteFilesExec}

/** How Spark 3.5 runs the tasks of a file write. */
private[accel] object WriteTasks {

  /** Whether a task reports the errors of its query too as TASK_WRITE_FAILED. */
  def wrapsAllErrors: Boolean = true

  /**
   * Whether the write command would recognize a `WriteFilesNode` in the place of `op`. That depends
   * on how it searches the plan, which a vendor may have changed.
   */
  def canReplace(op: WriteFilesExec): Boolean =
    V1WritesUtils.getWriteFilesOpt(Probe(op)).isDefined

  private final case class Probe(original: WriteFilesExec) extends WriteFilesNode {
    override def child: SparkPlan = original.child
    override def output: Seq[Attribute] = original.output
    override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
      Probe(original.copy(child = newChild))
  }
}
