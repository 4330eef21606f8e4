package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.ObservedOrder
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftSemi}
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.SortMergeJoinExec

/**
 * Ends a stage after a `HAVING` whose groups are joined to a large table.
 *
 * Groups that are joined on their key need no second shuffle, so adaptive execution never learns how
 * few of them pass the `HAVING`. With a shuffle there, it can broadcast them, or
 * [[ShuffleJoinFilters]] can filter the table by their keys. If the query uses the groups twice, they
 * are also computed only once. The plans leave out the join's sorts:
 * {{{
 * Before:                          After:
 * SortMergeJoin on ticket          SortMergeJoin on ticket
 * :- Exchange                      :- Exchange
 * :  +- Scan tickets               :  +- Scan tickets
 * +- Filter sum(price) > 900       +- Exchange
 *    +- HashAggregate by ticket       +- Filter sum(price) > 900
 *       +- Exchange                      +- HashAggregate by ticket
 *                                           +- Exchange
 * }}}
 * If the `HAVING` drops nothing, the price is one more shuffle of the groups.
 */
private object StageAfterHaving extends Rewrite("StageAfterHaving") {
  import JoinFilters._

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val conf = session.sessionState.conf
    lazy val observed = isObserved(plan)
    def staged(join: SparkPlan, side: SparkPlan, other: SparkPlan): SparkPlan = side match {
      case sort @ SortExec(_, _, groups @ Having(input), _) =>
        def repays = other.exists {
          case shuffle: ShuffleExchangeExec =>
            isWorthFiltering(shuffle, conf) && tableBytes(shuffle) * MaxRatio >= tableBytes(input)
          case _ => false
        }
        // A broadcast join would change the order of the rows. Whether that is observed is known
        // only once the query runs, which is before the new shuffle can start.
        def changesOrder =
          input.isInstanceOf[ShuffleQueryStageExec] && ObservedOrder.isObserved(join)
        groups.outputPartitioning match {
          case byKeys: HashPartitioning
              if repays && isRepeatable(groups) && !observed && !changesOrder =>
            sort.withNewChildren(Seq(ShuffleExchangeExec(byKeys, groups, ENSURE_REQUIREMENTS)))
          case _ => side
        }
      case _ => side
    }
    if (!areAllowed(conf)) plan
    else
      plan.transformUp {
        case join: SortMergeJoinExec
            if join.joinType.isInstanceOf[InnerLike] || join.joinType == LeftSemi =>
          val (left, right) = (join.left, join.right)
          join.withNewChildren(Seq(staged(join, left, right), staged(join, right, left)))
      }
  }

  /** The groups may come from a table at most this many times as large as the joined one. */
  private val MaxRatio = 8

  /**
   * The size of the largest table below `plan`. It stays the same as stages finish, which matters
   * because adaptive execution rejects a plan that has a shuffle more than the plan before it.
   */
  private def tableBytes(plan: SparkPlan): BigInt =
    everyNode(plan).collect { case ScanSource(table) => table.sizeInBytes }.fold(BigInt(0))(_ max _)

  /** Matches a filter on the final phase of an aggregate, and returns the aggregate's shuffle. */
  private object Having {
    def unapply(plan: SparkPlan): Option[SparkPlan] = plan match {
      case project: ProjectExec => unapply(project.child)
      case FilterExec(_, aggregate: HashAggregateExec) if selects(plan) =>
        Some(aggregate.child).collect {
          case input @ (_: ShuffleExchangeExec | _: ShuffleQueryStageExec) => input
        }
      case _ => None
    }
  }
}
