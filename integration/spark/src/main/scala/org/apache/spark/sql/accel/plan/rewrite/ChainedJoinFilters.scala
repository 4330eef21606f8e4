package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.{DynamicPruning, ObservedOrder}
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.Origin
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec

/**
 * Filters a broadcast table by another one that it is joined to further up.
 *
 * In a snowflake schema, the query's filter is often two joins away from the large table. Here every
 * sale finds its store, and only the next join drops most of them. Once the stores are filtered,
 * their keys filter the scan of `sales`, and [[BroadcastJoinFilters]] can use them too:
 * {{{
 * Before:                            After:
 * BroadcastHashJoin on city          BroadcastHashJoin on city
 * :- BroadcastHashJoin on store      :- BroadcastHashJoin on store
 * :  :- Scan sales                   :  :- Scan sales
 * :  +- BroadcastExchange            :  +- BroadcastExchange
 * :     +- Scan stores               :     +- BroadcastHashJoin LeftSemi on city
 * +- BroadcastExchange               :        :- Scan stores
 *    +- Filter country = 'NO'        :        +- the same broadcast, reused
 *       +- Scan cities               +- BroadcastExchange, as before
 * }}}
 * The plan is rewritten from the top down, so a filter passes along a chain of any length.
 */
private object ChainedJoinFilters extends Rewrite("ChainedJoinFilters") {
  import JoinFilters._

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val conf = session.sessionState.conf
    val shuffles = new Shuffles(plan)
    lazy val mayFilter = !isObserved(plan) && !countsRows(plan)
    // Where Spark must place each row itself, sizes decide its plan and its partitions.
    def isPinned(op: SparkPlan) = ObservedOrder.fallbackReason(op).isDefined
    // A filter below a shared shuffle would end the sharing.
    def targetsOf(keys: BroadcastKeys) = KeyLineage
      .targets(keys.rows, keys.column, below => !shuffles.isShared(below) && !isPinned(below))
      .filter(target => gains(target) && isLarge(keys.rows, conf) && mayFilter)
    def addFilters(node: SparkPlan, filters: Seq[(Origin, BroadcastKeys)]): SparkPlan = node match {
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => rewriteApart(node, session)
      case _: BroadcastExchangeExec =>
        node.mapChildren { child =>
          filters.filter(_._1.exchange eq node).foldLeft(addFilters(child, Nil)) {
            case (rows, (target, keys)) => keys.filter(rows, target)
          }
        }
      case _ =>
        BroadcastKeys.of(node).headOption.fold(node.mapChildren(addFilters(_, filters))) { join =>
          val keys = join.copy(broadcast = addFilters(join.broadcast, filters))
          val own = if (keys.canFilter && !isPinned(node)) targetsOf(keys).map(_ -> keys) else Nil
          val rows = addFilters(join.rows, filters ++ own)
          node.mapChildren(child => if (child eq join.rows) rows else keys.broadcast)
        }
    }
    if (areAllowed(conf)) addFilters(plan, Nil) else plan
  }

  /**
   * Whether `target` is the broadcast of one table, and gains by a filter. It does not if the column
   * is its only key, since the engine passes such a filter to the other side of its join anyway.
   */
  private def gains(target: Origin): Boolean = target.exchange match {
    case broadcast @ BroadcastExchangeExec(_, rows) =>
      !isKeyedBy(broadcast, target.column) && isRepeatable(rows) && !rows.exists {
        case ScanSource(_) | _: FilterExec | _: ProjectExec => false
        case _ => true
      }
    case _ => false
  }
}
