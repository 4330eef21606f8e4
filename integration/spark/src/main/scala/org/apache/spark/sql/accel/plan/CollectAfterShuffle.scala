package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.catalyst.expressions.{Alias, If, Literal}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.ArrayType

/**
 * Has a lone `collect_list` shuffle its rows as they are. A partial list saves no value the trip, and
 * Spark's buffer puts 40 bytes around a list of one string.
 */
private final class CollectAfterShuffle(replace: ReplaceOperators) extends Rule[SparkPlan] {
  override def conf: SQLConf = replace.conf

  override def apply(plan: SparkPlan): SparkPlan =
    if (!AccelExtensions.replaces(conf)) plan
    else {
      plan.transformUp {
        case upper: ObjectHashAggregateExec if collects(upper, Final) =>
          upper.child match {
            case shuffle @ Shuffled(lower) if collects(lower, Partial) =>
              val rewritten = collecting(upper, shuffle.withNewChildren(Seq(values(lower))))
              if (wouldBeNative(rewritten)) rewritten else upper
            case _ => upper
          }
      }
    }

  /** Spark's own aggregate would sort the elements, where it otherwise sorts whole lists. */
  private def wouldBeNative(rewritten: SparkPlan): Boolean = {
    val aggregate = replace.rehearse(rewritten)
    (aggregate +: aggregate.children).forall(_.isInstanceOf[AccelExec])
  }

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

  /** A row that the call's filter drops gives a null, which keeps its group and is not collected. */
  private def values(lower: ObjectHashAggregateExec): SparkPlan = {
    val call = lower.aggregateExpressions.head
    val value = call.aggregateFunction.children.head
    val kept = call.filter.fold(value)(If(_, value, Literal(null, value.dataType)))
    val rows = ProjectExec(lower.groupingExpressions :+ Alias(kept, "element")(), lower.child)
    // Adaptive execution then takes the stage for a part of the aggregate, and plans it no further.
    rows.copyTagsFrom(lower)
    rows
  }

  private def collecting(upper: ObjectHashAggregateExec, rows: SparkPlan): SparkPlan = {
    val call = upper.aggregateExpressions.head
    val function = call.aggregateFunction.withNewChildren(Seq(rows.output.last))
    upper.copy(
      aggregateExpressions =
        Seq(call.copy(function.asInstanceOf[AggregateFunction], Complete, filter = None)),
      initialInputBufferOffset = 0,
      child = rows)
  }
}
