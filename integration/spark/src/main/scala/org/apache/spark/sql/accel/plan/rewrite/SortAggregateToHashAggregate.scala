package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.SortAggregateExec

/**
 * Runs a sort aggregate as a native hash aggregate. Spark sorts when an aggregation buffer has no
 * fixed width, as for `max` of a string, but the engine's hash table can hold such buffers.
 * {{{
 * Before:                    After:
 * SortAggregate              AccelHashAggregate
 * +- Sort                    +- AccelScan
 *    +- Scan
 * }}}
 * `RowOrder` removes the sort, and adds a sort above the aggregate if anything relies on the order
 * of its groups. The engine has no sort aggregate, so Spark runs the aggregate while this rewrite
 * is disabled.
 */
private object SortAggregateToHashAggregate extends Rewrite("SortAggregateToHashAggregate") {
  override def isNeededFor(op: SparkPlan): Boolean = op.isInstanceOf[SortAggregateExec]
}
