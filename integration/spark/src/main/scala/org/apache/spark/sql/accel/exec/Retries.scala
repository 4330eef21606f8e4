package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.translate.{AggregateCalls, Aggregates}
import org.apache.spark.sql.accel.translate.functions.OrderDependence
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.physical.RoundRobinPartitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.BaseJoinExec

/**
 * Decides whether a retried map task is sure to write the same data as its first attempt. If so,
 * the shuffle needs no row checksum, with which Spark would otherwise detect a difference.
 */
private[accel] object Retries {

  /**
   * Whether all attempts at a map task of `shuffle` lead to the same query result, even if they
   * read the blocks of earlier shuffles in different orders. The attempts need not write the same
   * rows: a partial aggregate may combine fewer rows, and a runtime filter may drop fewer.
   */
  def areEquivalent(shuffle: ShuffleExchangeExec): Boolean =
    // Round robin chooses a row's partition by its position, which may differ between attempts.
    !shuffle.outputPartitioning.isInstanceOf[RoundRobinPartitioning] &&
      isPure(shuffle) && isRepeatable(shuffle.child)

  /** Whether all attempts at a map task, native or rescued, write the same rows in one order. */
  def areIdentical(shuffle: ShuffleExchangeExec): Boolean =
    areEquivalent(shuffle) && Partitions.inRepeatableOrder(shuffle.child) &&
      // The engine's Expand orders its rows differently from Spark's.
      !shuffle.child.exists(AccelExec.unwrap(_).isInstanceOf[ExpandExec])

  /** Whether `op` calls no user code, and gives the same rows for its input in any order. */
  def givesSameRows(op: SparkPlan): Boolean = ignoresOrder(op) && isPure(op)

  private def isRepeatable(plan: SparkPlan): Boolean = plan match {
    case NativeShuffle(_) | NativeBroadcast(_) => true
    case AccelOperatorExec(ScanSource(source), _) if source.maySkipFiles => false
    case AccelOperatorExec(op, _) => givesSameRows(op) && op.children.forall(isRepeatable)
    case _ => false
  }

  /**
   * Whether the expressions of `op` are sure to give the same values in every attempt. A UDF never
   * is, since Spark marks it deterministic unless its author says otherwise.
   */
  private def isPure(op: SparkPlan): Boolean =
    op.expressions.forall(_.deterministic) && !UserCode.isIn(op)

  private def ignoresOrder(op: SparkPlan): Boolean = op match {
    case ScanSource(_) | _: RangeExec | _: ProjectExec | _: FilterExec | _: ExpandExec |
        _: GenerateExec | _: UnionExec | _: SortExec | _: BaseJoinExec =>
      true
    case aggregate: BaseAggregateExec =>
      aggregate.getTagValue(Aggregates.MergedLater).isDefined ||
      aggregate.aggregateExpressions.forall(ignoresOrder)
    case _ => false
  }

  /**
   * Whether a retry may feed this aggregate call its rows in another order. That is always safe if
   * the call outputs a partial aggregation buffer. A buffer is never a shuffle's key, so it reaches
   * the same reducer in every attempt, and that reducer may merge the buffer of any one attempt.
   */
  private def ignoresOrder(call: AggregateExpression): Boolean =
    call.mode == Partial || call.mode == PartialMerge ||
      AggregateCalls.orderDependence(call).contains(OrderDependence.Independent)
}
