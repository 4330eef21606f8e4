package org.apache.spark.sql.accel.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, Exchange}

/**
 * A placeholder below an exchange whose row order is observed. It is removed just before its stage
 * runs.
 *
 * Adaptive execution reuses a stage for any equal exchange, even one in a subquery, and ignores
 * tags when it compares plans. This node makes the exchange differ from an otherwise equal one that
 * was planned without regard to order, so that Spark does not reuse that one.
 */
final case class ObservedStageExec(child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override protected def doExecute(): RDD[InternalRow] = child.execute()
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)
}

object ObservedStageExec {
  private[plan] object Insert extends Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan = {
      def insert(node: SparkPlan): SparkPlan = node match {
        // Leave broadcasts unchanged, or partition pruning would not find them; see DynamicPruning.
        case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => node
        case exchange: Exchange if ObservedOrder.isConstrainedByLaterStage(exchange) =>
          exchange.mapChildren(child => ObservedStageExec(insert(child)))
        case _ => node.mapChildren(insert)
      }
      def isNeeded = plan.exists {
        case exchange: Exchange => ObservedOrder.isConstrainedByLaterStage(exchange)
        case _ => false
      }
      if (isNeeded && AccelExtensions.replaces(conf)) insert(Remove(plan)) else plan
    }
  }

  private[plan] object Remove extends Rule[SparkPlan] {
    override def apply(stage: SparkPlan): SparkPlan = stage.transformUp {
      case ObservedStageExec(child) => child
    }
  }
}
