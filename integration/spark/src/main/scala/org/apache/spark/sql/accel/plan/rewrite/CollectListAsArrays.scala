package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.translate.{AggregateCalls, Aggregates}
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Explode, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.{GenerateExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec
import org.apache.spark.sql.types.ArrayType

/**
 * Makes an aggregate shuffle its partial results as arrays, in place of Spark's serialized buffers,
 * which put 40 bytes around a list of one string. It applies when the aggregate's only call is of a
 * function that is declared with `AggregateEntry.listOfInput`, such as `collect_list`:
 * {{{
 * Before:                                   After:
 * Aggregate collect_list(v), final          Aggregate collect_list(element)
 * +- Exchange (key, binary buffer)          +- Generate explode(list) AS element
 *    +- Aggregate collect_list(v), partial     +- Exchange (key, list)
 *                                                 +- Aggregate collect_list(v) AS list
 * }}}
 * A second call would see its buffer repeated for each exploded element, so there must be only one.
 */
private object CollectListAsArrays extends Rewrite("CollectListAsArrays") {
  override def rewriteQuery(query: SparkPlan, session: SparkSession): SparkPlan =
    query.transformUp {
      case ShuffledAggregate(upper, shuffle, lower) if hasOneListCall(lower) =>
        val rewritten = mergeArrays(upper, shuffle.withNewChildren(Seq(arraysPerTask(lower))))
        // If Spark ran the upper aggregate, the rewrite would slow it down: with many groups it
        // sorts its input, which would then have a row for each element.
        if (ShuffledAggregate.wouldBeNative(rewritten, depth = 4, session)) rewritten else upper
    }

  private def hasOneListCall(aggregate: ObjectHashAggregateExec): Boolean =
    aggregate.groupingExpressions.nonEmpty && (aggregate.aggregateExpressions match {
      case Seq(AggregateExpression(function, _, false, _, _)) =>
        AggregateCalls.isListOfInput(function) &&
        function.dataType == ArrayType(function.children.head.dataType, containsNull = false)
      case _ => false
    })

  private def arraysPerTask(lower: ObjectHashAggregateExec): SparkPlan = {
    val call = lower.aggregateExpressions.head
      .copy(mode = Complete, resultId = NamedExpression.newExprId)
    val lists = lower.copy(
      aggregateExpressions = Seq(call),
      aggregateAttributes = Seq(call.resultAttribute),
      resultExpressions = lower.groupingExpressions.map(_.toAttribute) :+ call.resultAttribute
    )
    lists.copyTagsFrom(lower)
    lists.setTagValue(Aggregates.MergedLater, ())
    lists
  }

  /**
   * Builds the operators above the shuffle, which explode the partial arrays and aggregate their
   * elements. The explode is an `explode_outer`: it turns an empty array into one null, so the
   * group still exists, and the aggregate function then skips that null.
   */
  private def mergeArrays(upper: ObjectHashAggregateExec, lists: SparkPlan): SparkPlan = {
    val call = upper.aggregateExpressions.head
    val element = AttributeReference("element", call.aggregateFunction.children.head.dataType)()
    val function = call.aggregateFunction.withNewChildren(Seq(element))
    upper.copy(
      aggregateExpressions =
        Seq(call.copy(function.asInstanceOf[AggregateFunction], Complete, filter = None)),
      initialInputBufferOffset = 0,
      child = GenerateExec(
        Explode(lists.output.last),
        lists.output.init,
        outer = true,
        Seq(element),
        lists)
    )
  }
}
