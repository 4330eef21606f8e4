package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.joins.SortMergeJoinExec

/**
 * Runs a sort-merge join as a native hash join, which can spill and needs no sorted input.
 * {{{
 * Before:                    After:
 * SortMergeJoin              AccelShuffledHashJoin
 * :- Sort                    :- AccelExchange
 * :  +- Exchange             +- AccelExchange
 * +- Sort
 *    +- Exchange
 * }}}
 * `RowOrder` removes the two sorts, and adds a sort above the join if anything relies on the order
 * of its output. The engine has no merge join, so Spark runs the join while this rewrite is
 * disabled. The scans, shuffles and sorts below the join can still be native.
 */
private object SortMergeJoinToHashJoin extends Rewrite("SortMergeJoinToHashJoin") {
  override def isNeededFor(op: SparkPlan): Boolean = op.isInstanceOf[SortMergeJoinExec]
}
