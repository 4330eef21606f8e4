package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.SparkException
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/**
 * A leaf that hides a shuffle from adaptive execution, which would otherwise start it at once.
 * [[ShuffleJoinFilters]] has a worked example.
 *
 * No thread waits on this node. It disappears when Spark plans the query anew. If the stage above
 * starts while this node is still in it, the shuffle runs as part of that stage.
 */
final case class HeldShuffleExec(shuffle: ShuffleExchangeExec) extends LeafExecNode {
  override def output: Seq[Attribute] = shuffle.output
  override def outputPartitioning: Partitioning = shuffle.outputPartitioning
  override def innerChildren: Seq[QueryPlan[_]] = Seq(shuffle)
  override def simpleString(maxFields: Int): String = nodeName
  override protected def doCanonicalize(): SparkPlan = shuffle.canonicalized

  /**
   * Visits the hidden shuffle too. Spark's `SimpleCostEvaluator` counts shuffles with this method,
   * and adaptive execution rejects a new plan that has more of them than the current plan.
   */
  override def foreach(f: SparkPlan => Unit): Unit = {
    f(this)
    shuffle.foreach(f)
  }

  override protected def doExecute(): RDD[InternalRow] =
    throw SparkException.internalError("A held shuffle must be unwrapped before its stage runs.")
}

object HeldShuffleExec {

  /** Puts back any shuffle that is still held in a stage that is about to run. */
  private[plan] object Unwrap extends Rule[SparkPlan] {
    override def apply(stage: SparkPlan): SparkPlan = stage.transformDown {
      case HeldShuffleExec(shuffle) => shuffle
    }
  }
}
