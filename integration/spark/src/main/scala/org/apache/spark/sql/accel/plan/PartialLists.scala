package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.translate.Aggregates
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Explode, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{GenerateExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.ArrayType

/**
 * Has a lone `collect_list` shuffle arrays, which are exploded and collected again. Spark's own
 * buffer is a row in a binary, with 40 bytes around a list of one string.
 */
private final class PartialLists(replace: ReplaceOperators) extends Rule[SparkPlan] {
  override def conf: SQLConf = replace.conf

  override def apply(plan: SparkPlan): SparkPlan =
    if (!AccelExtensions.replaces(conf)) plan
    else {
      plan.transformUp {
        case upper: ObjectHashAggregateExec if collects(upper, Final) =>
          upper.child match {
            case shuffle @ Shuffled(lower) if collects(lower, Partial) =>
              val rewritten = merging(upper, shuffle.withNewChildren(Seq(listing(lower))))
              if (wouldBeNative(rewritten)) rewritten else upper
            case _ => upper
          }
      }
    }

  /** Spark's own aggregate would sort the elements, where it otherwise sorts whole lists. */
  private def wouldBeNative(rewritten: SparkPlan): Boolean =
    Iterator
      .iterate(replace.rehearse(rewritten))(_.children.head)
      .take(4)
      .forall(_.isInstanceOf[AccelExec])

  private object Shuffled {
    def unapply(shuffle: ShuffleExchangeExec): Option[ObjectHashAggregateExec] =
      Some(shuffle.child).collect { case aggregate: ObjectHashAggregateExec => aggregate }
  }

  private def collects(aggregate: ObjectHashAggregateExec, mode: AggregateMode): Boolean =
    aggregate.groupingExpressions.nonEmpty && (aggregate.aggregateExpressions match {
      case Seq(AggregateExpression(list: CollectList, `mode`, false, _, _)) =>
        list.dataType == ArrayType(list.child.dataType, containsNull = false)
      case _ => false
    })

  private def listing(lower: ObjectHashAggregateExec): SparkPlan = {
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

  /** An empty list becomes a null, which keeps its group and is not collected. */
  private def merging(upper: ObjectHashAggregateExec, lists: SparkPlan): SparkPlan = {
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
