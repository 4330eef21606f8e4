package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.shim.Streaming.EventTimeWatermarkExec
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/**
 * Finds the `observe` and watermark operators that do not see each of their input rows exactly once.
 * What they measure then depends on how Spark's operators fetch rows, so Spark must run them.
 */
private object Observers {
  private val Reason = TreeNodeTag[String]("accel.observerFallback")

  /** Tags those operators in one stage. */
  def mark(stage: SparkPlan): Unit = mark(stage, None)

  def fallbackReason(op: SparkPlan): Option[String] = op.getTagValue(Reason)

  private def mark(node: SparkPlan, reason: Option[String]): Unit = {
    val below = node match {
      case _: CollectMetricsExec | _: EventTimeWatermarkExec =>
        reason.foreach(node.setTagValue(Reason, _))
        reason
      case _: LimitExec | _: TakeOrderedAndProjectExec =>
        Some("a limit above it decides how many rows it sees")
      case shuffle: ShuffleExchangeExec
          if shuffle.outputPartitioning.isInstanceOf[RangePartitioning] =>
        Some("it sees its rows twice, since Spark samples them for a sort or a range partitioning")
      case _ => reason
    }
    node.children.foreach(mark(_, below))
  }
}
