package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.plan.DynamicPruning
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}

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
    lazy val candidates = plan.flatMap(BroadcastKeys.of).filter(_.canFilter).flatMap { keys =>
      KeyLineage.lowestShuffles(keys.rows, keys.column).distinct.map(_ -> keys)
    }
    val shuffles = new Shuffles(plan)
    lazy val observed = isObserved(plan)
    def candidatesFor(shuffle: SparkPlan) = candidates.filter(_._1.exchange eq shuffle)
    def isWorthwhile(shuffle: ShuffleExchangeExec) =
      isWorthFiltering(shuffle, conf) && isRepeatable(shuffle) && !observed && {
        val copies = shuffles.equalTo(shuffle)
        copies.size <= MaxCopies && copies.forall(candidatesFor(_).nonEmpty)
      }
    def addFilters(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec
          if candidatesFor(shuffle).nonEmpty && isWorthwhile(shuffle) =>
        val child = candidatesFor(shuffle).foldLeft(addFilters(shuffle.child)) {
          case (rows, (target, keys)) => keys.filter(rows, target)
        }
        shuffle.withNewChildren(Seq(child))
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => rewriteApart(node, session)
      case _ => node.mapChildren(addFilters)
    }
    if (areAllowed(conf) && candidates.nonEmpty) addFilters(plan) else plan
  }

  /**
   * The most joins that may share a shuffle for it still to be filtered. Filtering ends the
   * sharing: each join then has a shuffle of its own, and so reads the table again.
   */
  private val MaxCopies = 2
}
