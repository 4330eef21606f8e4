package org.apache.spark.sql.accel.plan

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
 * Hides a shuffle from adaptive execution, which would start it, until the query is planned again.
 *
 * Nothing waits here. Should the stage above start with this node still in it, the shuffle runs as a
 * part of that stage.
 */
final case class HeldShuffleExec(shuffle: ShuffleExchangeExec) extends LeafExecNode {
  override def output: Seq[Attribute] = shuffle.output
  override def outputPartitioning: Partitioning = shuffle.outputPartitioning
  override def innerChildren: Seq[QueryPlan[_]] = Seq(shuffle)
  override def simpleString(maxFields: Int): String = nodeName
  override protected def doCanonicalize(): SparkPlan = shuffle.canonicalized

  /** Adaptive execution counts shuffles this way, and rejects a new plan that has more. */
  override def foreach(f: SparkPlan => Unit): Unit = {
    f(this)
    shuffle.foreach(f)
  }

  override protected def doExecute(): RDD[InternalRow] =
    throw SparkException.internalError("A held shuffle must be released before its stage runs.")
}

object HeldShuffleExec {
  private[plan] object Unhold extends Rule[SparkPlan] {
    override def apply(stage: SparkPlan): SparkPlan = stage.transformUp {
      case HeldShuffleExec(shuffle) => shuffle
    }
  }
}
