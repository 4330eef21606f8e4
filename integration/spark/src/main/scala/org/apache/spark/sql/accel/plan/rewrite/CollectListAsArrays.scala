package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.plan.{PartialLists, ReplaceOperators}
import org.apache.spark.sql.execution.SparkPlan

/**
 * Makes an aggregate whose only function is `collect_list` shuffle plain arrays, which are much
 * smaller than Spark's serialized aggregation buffers. `PartialLists` does the work.
 * {{{
 * Before:                                   After:
 * Aggregate collect_list(v), final          Aggregate collect_list(element)
 * +- Exchange (key, binary buffer)          +- Generate explode(list) AS element
 *    +- Aggregate collect_list(v), partial     +- Exchange (key, list)
 *                                                 +- Aggregate collect_list(v) AS list
 * }}}
 */
private object CollectListAsArrays extends Rewrite("CollectListAsArrays") {
  override def rewriteQuery(query: SparkPlan, session: SparkSession): SparkPlan =
    new PartialLists(new ReplaceOperators(session))(query)
}
