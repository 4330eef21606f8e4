package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.execution.{ColumnarToRowExec, SparkPlan}

/**
 * Spark's transition to rows, for the output of a native shuffle's query stage.
 *
 * The canonical form of such a stage is Spark's own exchange, which is not columnar. Before Spark
 * 4.1, `ColumnarToRowExec` asserts that its child is columnar, and so could not be canonicalized.
 */
final class StageToRowsExec(stage: SparkPlan) extends ColumnarToRowExec(stage) {
  override def nodeName: String = "ColumnarToRow"
  override protected def doCanonicalize(): SparkPlan = child.canonicalized

  override protected def withNewChildInternal(newChild: SparkPlan): ColumnarToRowExec =
    new StageToRowsExec(newChild)

  // A rule's result is dropped if it equals the old node, so this must not equal Spark's transition.
  override def canEqual(other: Any): Boolean = other.isInstanceOf[StageToRowsExec]
  override def equals(other: Any): Boolean = canEqual(other) && super.equals(other)
}
