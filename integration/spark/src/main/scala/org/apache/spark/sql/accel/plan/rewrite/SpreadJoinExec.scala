package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.SparkException
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan}

/**
 * A leaf that stands for a join whose hot keys have been spread, while Spark validates the stage.
 *
 * It promises no partitioning. Spark therefore discards the rewrite if an operator above, or the
 * consumer of the query's result, relies on the join's. It also hides the reads below the join,
 * which line up although Spark cannot tell.
 */
final case class SpreadJoinExec(join: SparkPlan) extends LeafExecNode {
  override def output: Seq[Attribute] = join.output
  override def outputOrdering: Seq[SortOrder] = join.outputOrdering

  override protected def doExecute(): RDD[InternalRow] =
    throw SparkException.internalError("A spread join must be unwrapped before its stage runs.")
}

object SpreadJoinExec {
  private[plan] object Unwrap extends Rule[SparkPlan] {
    override def apply(stage: SparkPlan): SparkPlan = stage.transformUp {
      case SpreadJoinExec(join) => join
    }
  }
}
