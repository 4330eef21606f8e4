package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.PackedPercentile
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec

/**
 * Makes an exact median or percentile shuffle the engine's own state, which takes 8 bytes for a
 * value. Spark's buffer takes 28, and must have no duplicates, which costs a hash lookup for each.
 * {{{
 * Before:                                  After:
 * Aggregate Percentile(v), final           Aggregate PackedPercentile(v), final
 * +- Exchange                              +- Exchange
 *    +- Aggregate Percentile(v), partial      +- Aggregate PackedPercentile(v), partial
 * }}}
 */
private object PackPercentiles extends Rewrite("PackPercentiles") {
  override def rewriteQuery(query: SparkPlan, session: SparkSession): SparkPlan =
    query.transformUp {
      case ShuffledAggregate(upper, shuffle, lower) if upper.aggregateExpressions.exists(packs) =>
        val rewritten = packed(upper, shuffle.withNewChildren(Seq(packed(lower, lower.child))))
        if (ShuffledAggregate.wouldBeNative(rewritten, depth = 3, session)) rewritten else upper
    }

  private def packs(call: AggregateExpression): Boolean = call.aggregateFunction match {
    case percentile: Percentile => PackedPercentile.supports(percentile.child.dataType)
    case _ => false
  }

  private def packed(aggregate: ObjectHashAggregateExec, child: SparkPlan): SparkPlan = {
    val calls = aggregate.aggregateExpressions.map {
      case call @ AggregateExpression(p: Percentile, _, _, _, _) if packs(call) =>
        call.copy(
          PackedPercentile(p.child, p.percentageExpression, p.frequencyExpression, p.reverse))
      case other => other
    }
    val result = aggregate.copy(aggregateExpressions = calls, child = child)
    result.copyTagsFrom(aggregate)
    result
  }
}
