package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.NativeBroadcast
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.DynamicPruning
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.ShuffleColumn
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight}
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftSemi}
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec

/**
 * Drops rows before their first shuffle, if a broadcast join further up would drop them anyway.
 *
 * Spark joins tables in the order in which the query names them. So two large tables are often
 * shuffled and joined before they meet the small, filtered table that discards most of their rows.
 * This rewrite puts a semi join with that same broadcast below the shuffle:
 * {{{
 * Before:                                After:
 * BroadcastHashJoin on item              BroadcastHashJoin on item
 * :- SortMergeJoin on ticket             :- SortMergeJoin on ticket
 * :  :- Exchange                         :  :- Exchange
 * :  :  +- Scan sales                    :  :  +- BroadcastHashJoin LeftSemi on item
 * :  +- Exchange                         :  :     :- Scan sales
 * :     +- Scan returns                  :  :     +- the same broadcast, reused
 * +- BroadcastExchange                   :  +- Exchange
 *    +- Filter color = 'red'             :     +- Scan returns
 *       +- Scan items                    +- BroadcastExchange, as before
 * }}}
 */
private object BroadcastJoinFilters extends Rewrite("BroadcastJoinFilters") {
  import JoinFilters._

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val conf = session.sessionState.conf
    lazy val candidates = plan.collect { case join: BroadcastHashJoinExec =>
      candidatesOf(join)
    }.flatten
    lazy val shuffles = everyShuffle(plan)
    lazy val observed = isObserved(plan)
    def candidatesFor(shuffle: SparkPlan) = candidates.filter(_.target.shuffle eq shuffle)
    def isWorthwhile(shuffle: ShuffleExchangeExec) =
      isWorthFiltering(shuffle, conf) && isRepeatable(shuffle) && !observed && {
        val copies = shuffles.filter(_.sameResult(shuffle))
        copies.size <= MaxCopies && copies.forall(candidatesFor(_).nonEmpty)
      }
    def addFilters(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec
          if candidatesFor(shuffle).nonEmpty && isWorthwhile(shuffle) =>
        val child = candidatesFor(shuffle).foldLeft(addFilters(shuffle.child)) {
          (rows, candidate) =>
            semiJoin(rows, candidate.target.column, reuse(candidate.broadcast), candidate.key)
        }
        shuffle.withNewChildren(Seq(child))
      // Partition pruning compares this broadcast with a copy that is planned on its own. Rewrite
      // the broadcast's subtree on its own too, so that the two stay equal.
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) =>
        node.mapChildren(rewriteQuery(_, session))
      case _ => node.mapChildren(addFilters)
    }
    if (areAllowed(conf) && candidates.nonEmpty) addFilters(plan) else plan
  }

  /**
   * The most joins that may share a shuffle for it still to be filtered. Filtering ends the
   * sharing: each join then has a shuffle of its own, and so reads the table again.
   */
  private val MaxCopies = 2

  /**
   * A possible filter: a row of the shuffle in `target` can be dropped unless its value in the
   * target's column occurs in the column `key` of `broadcast`.
   */
  private final case class Candidate(target: ShuffleColumn, broadcast: SparkPlan, key: Attribute)

  private def candidatesOf(join: BroadcastHashJoinExec): Seq[Candidate] = {
    def between(rows: SparkPlan, column: Attribute, broadcast: SparkPlan, key: Attribute) =
      if (!isReusable(broadcast) || !canSupplyKeys(broadcast)) Nil
      else KeyLineage.firstOrigins(rows, column).distinct.map(Candidate(_, broadcast, key))
    (join.joinType, join.leftKeys, join.rightKeys) match {
      case (_: InnerLike | LeftSemi, Seq(left: Attribute), Seq(right: Attribute)) =>
        join.buildSide match {
          case BuildRight => between(join.left, left, join.right, right)
          case BuildLeft => between(join.right, right, join.left, left)
        }
      case _ => Nil
    }
  }

  /**
   * Whether Spark is sure to reuse `broadcast` for a second copy of it, instead of computing it
   * twice. That holds for a broadcast that has started, and for one with no stage or subquery below
   * it.
   */
  private def isReusable(broadcast: SparkPlan): Boolean = broadcast match {
    case NativeBroadcast(_) => broadcast.isInstanceOf[BroadcastQueryStageExec]
    case BroadcastExchangeExec(_, rows) =>
      !rows.exists {
        case node @ (ScanSource(_) | _: FilterExec | _: ProjectExec) =>
          node.subqueries.nonEmpty
        case _ => true
      }
    case _ => false
  }

  /**
   * A second use of `broadcast`. A clone keeps its link to the logical plan, so adaptive execution
   * accepts whichever copy starts first as the join's broadcast stage.
   */
  private def reuse(broadcast: SparkPlan): SparkPlan = broadcast match {
    case stage: BroadcastQueryStageExec => stage.newReuseInstance(stage.id, stage.output)
    case exchange => exchange.clone()
  }
}
