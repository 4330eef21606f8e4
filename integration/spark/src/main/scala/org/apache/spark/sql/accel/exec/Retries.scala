package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.accel.translate.Aggregates
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.types.DoubleType

/** What a second attempt at a map task may do otherwise than the first. */
private[exec] object Retries {

  /**
   * Whether every attempt at `plan` yields rows of the same effect, given the same shuffles in any
   * order. They need not be the same rows: a partial aggregate or a join filter may pass on more.
   */
  def areEquivalent(plan: SparkPlan): Boolean = plan match {
    case NativeShuffle(_) | NativeBroadcast(_) => true
    case AccelOperatorExec(op, _) =>
      ignoresOrder(op) && op.expressions.forall(_.deterministic) &&
      op.children.forall(areEquivalent)
    case _ => false
  }

  private def ignoresOrder(op: SparkPlan): Boolean = op match {
    case _: FileSourceScanExec | _: RangeExec | _: ProjectExec | _: FilterExec | _: ExpandExec |
        _: GenerateExec | _: UnionExec | _: SortExec | _: BaseJoinExec =>
      true
    case aggregate: BaseAggregateExec =>
      aggregate.getTagValue(Aggregates.MergedLater).isDefined ||
      aggregate.aggregateExpressions.forall(ignoresOrder)
    case _ => false
  }

  /** A buffer is never a shuffle's key, so a reducer may take it from either attempt. */
  private def ignoresOrder(call: AggregateExpression): Boolean =
    call.mode == Partial || call.mode == PartialMerge || (call.aggregateFunction match {
      case _: Count | _: Min | _: Max => true
      case _: Sum | _: Average => call.dataType != DoubleType
      case _ => false
    })
}
