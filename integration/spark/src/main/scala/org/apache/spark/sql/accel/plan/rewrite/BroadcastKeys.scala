package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.exec.NativeBroadcast
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.ObservedOrder
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.Origin
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight}
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftSemi}
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{BroadcastQueryStageExec, ExchangeQueryStageExec}
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec

/**
 * A broadcast join that drops each of `rows` whose value in `column` does not occur in the column
 * `key` of `broadcast`.
 */
private final case class BroadcastKeys(
    rows: SparkPlan,
    column: Attribute,
    broadcast: SparkPlan,
    key: Attribute) {

  /** Whether a join filter may use the broadcast too. */
  def canFilter: Boolean = isReusable && JoinFilters.canSupplyKeys(broadcast)

  /**
   * Adds a join filter to `input`, which feeds the exchange `target`. If the broadcast has not
   * started, it then occurs twice in the plan, and adaptive execution makes one stage of the two.
   */
  def filter(input: SparkPlan, target: Origin): SparkPlan = {
    val keys = broadcast match {
      case stage: ExchangeQueryStageExec => JoinFilters.reuse(stage)
      case exchange => exchange
    }
    val filter = JoinFilters.semiJoin(input, target.column, keys, key)
    // Whether the query's result is written may be unknown until the filter's stage starts.
    val reason = "it could change the order in which a merge join yields its rows"
    ObservedOrder.fallBackIfObserved(
      filter,
      JoinFilters.mergeJoinsAbove(target.exchange, rows),
      reason)
    filter
  }

  /**
   * Whether Spark is sure to reuse the broadcast, instead of computing it twice. That holds for one
   * that has started, and for one with no subquery below it and no shuffle that has yet to start.
   */
  private def isReusable: Boolean = broadcast match {
    case NativeBroadcast(_) => broadcast.isInstanceOf[BroadcastQueryStageExec]
    case _: BroadcastExchangeExec =>
      !broadcast.exists {
        case _: BroadcastExchangeExec | _: ExchangeQueryStageExec => false
        case node @ (ScanSource(_) | _: FilterExec | _: ProjectExec | _: HashAggregateExec |
            _: BroadcastHashJoinExec) =>
          node.subqueries.nonEmpty
        case _ => true
      }
    case _ => false
  }
}

private object BroadcastKeys {

  /** Describes `op`, if it is an inner or semi broadcast join on one column of each side. */
  def of(op: SparkPlan): Seq[BroadcastKeys] = op match {
    case join: BroadcastHashJoinExec if !JoinFilters.isFilter(join) =>
      (join.joinType, join.leftKeys, join.rightKeys) match {
        case (_: InnerLike | LeftSemi, Seq(left: Attribute), Seq(right: Attribute)) =>
          join.buildSide match {
            case BuildRight => Seq(BroadcastKeys(join.left, left, join.right, right))
            case BuildLeft => Seq(BroadcastKeys(join.right, right, join.left, left))
          }
        case _ => Nil
      }
    case _ => Nil
  }
}
