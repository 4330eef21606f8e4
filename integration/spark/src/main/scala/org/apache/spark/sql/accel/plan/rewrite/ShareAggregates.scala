package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.plan.{DynamicPruning, ObservedOrder}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec

/**
 * Computes an aggregate once, where its two uses differ only in null checks of the grouping keys.
 *
 * Spark copies a view or a `WITH` clause to each use, and later runs equal shuffles once. But if one
 * use joins on a grouping key, Spark adds a null check to that copy, and the two are no longer equal.
 * This rewrite moves such a check above the shuffle, if that makes the shuffle equal to another in
 * the query or in a scalar subquery:
 * {{{
 * Before:                                After:
 * HashAggregate by store                 HashAggregate by store
 * +- Exchange                            +- Filter isnotnull(store)
 *    +- HashAggregate, partial              +- Exchange, shared with the other use
 *       +- Filter isnotnull(store)             +- HashAggregate, partial
 *          +- Scan sales                          +- Scan sales
 * }}}
 * Spark may never run the other use, so nothing below the shuffle may be able to fail on the rows
 * that it now sees.
 */
private object ShareAggregates extends Rewrite("ShareAggregates") with PredicateHelper {

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val shuffles = new Shuffles(plan)
    def shared(shuffle: ShuffleExchangeExec, partial: HashAggregateExec): Option[SparkPlan] = {
      val types = shuffle.output.map(_.dataType)
      def hasLookalike = shuffles.all.count(_.output.map(_.dataType) == types) > 1
      val checked = partial.groupingExpressions.collect {
        case key: Attribute if partial.exists(checks(_, key)) => key
      }
      // More groups could change how Spark coalesces partitions that the query observes.
      def isPinned = ObservedOrder.fallbackReason(shuffle).isDefined
      if (checked.isEmpty || !hasLookalike || isPinned || shuffles.isShared(shuffle)) None
      else {
        val choices = checked.take(MaxKeys).toSet.subsets().filter(_.nonEmpty).toList.reverse
        choices.iterator
          .flatMap { keys =>
            withoutChecks(partial, AttributeSet(keys))
              .map(rows => shuffle.withNewChildren(Seq(rows)))
              .filter(shuffles.equalTo(_).exists(_ ne shuffle))
              .map(FilterExec(keys.toSeq.map(IsNotNull(_): Expression).reduce(And(_, _)), _))
          }
          .find(_ => true)
      }
    }
    def share(node: SparkPlan): SparkPlan = node match {
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => rewriteApart(node, session)
      case _: HashAggregateExec =>
        node.mapChildren {
          case shuffle: ShuffleExchangeExec =>
            shuffle.child match {
              case partial: HashAggregateExec => shared(shuffle, partial).getOrElse(share(shuffle))
              case _ => share(shuffle)
            }
          case child => share(child)
        }
      case _ => node.mapChildren(share)
    }
    if (session.sessionState.conf.exchangeReuseEnabled) share(plan) else plan
  }

  /** The most keys whose checks are considered. Every subset of them is tried. */
  private val MaxKeys = 3

  private def checks(op: SparkPlan, key: Attribute): Boolean = op match {
    case filter: FilterExec =>
      splitConjunctivePredicates(filter.condition).exists(isCheck(_, AttributeSet(key)))
    case _ => false
  }

  private def isCheck(conjunct: Expression, keys: AttributeSet): Boolean = conjunct match {
    case IsNotNull(column: Attribute) => keys.contains(column)
    case _ => false
  }

  /** `partial` without the null checks of `keys` in its stage, if that only adds their groups. */
  private def withoutChecks(partial: HashAggregateExec, keys: AttributeSet): Option[SparkPlan] = {
    def isSafe(op: SparkPlan): Boolean = op match {
      case _: FileSourceScanExec | _: BroadcastExchangeExec | _: BroadcastQueryStageExec => true
      case join: BroadcastHashJoinExec if !join.joinType.isInstanceOf[InnerLike] => false
      case _: FilterExec | _: ProjectExec | _: BroadcastHashJoinExec => cannotFail(op)
      case _ => false
    }
    def cannotFail(op: SparkPlan) =
      op.expressions.forall(CannotFail(_)) && op.children.forall(isSafe)
    def remove(op: SparkPlan): SparkPlan = op match {
      case _: BroadcastExchangeExec => op
      case scan: FileSourceScanExec =>
        val unchecked = scan.copy(dataFilters = scan.dataFilters.filterNot(isCheck(_, keys)))
        unchecked.copyTagsFrom(scan)
        unchecked
      case FilterExec(condition, child) =>
        val rest = splitConjunctivePredicates(condition).filterNot(isCheck(_, keys))
        rest.reduceOption(And(_, _)).fold(remove(child))(FilterExec(_, remove(child)))
      case _ => op.mapChildren(remove)
    }
    Some(partial).filter(cannotFail).map(remove)
  }
}
