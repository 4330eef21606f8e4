package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.plan.ReplaceOperators
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateMode, Final, Partial}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/** A final aggregate of serialized buffers, its shuffle, and the partial aggregate below that. */
private object ShuffledAggregate {
  def unapply(upper: ObjectHashAggregateExec)
      : Option[(ObjectHashAggregateExec, ShuffleExchangeExec, ObjectHashAggregateExec)] = for {
    shuffle <- Some(upper.child).collect { case shuffle: ShuffleExchangeExec => shuffle }
    lower <- Some(shuffle.child).collect { case lower: ObjectHashAggregateExec => lower }
    if isIn(Final, upper) && isIn(Partial, lower)
  } yield (upper, shuffle, lower)

  private def isIn(mode: AggregateMode, aggregate: ObjectHashAggregateExec) =
    aggregate.aggregateExpressions.map(_.mode).distinct == Seq(mode)

  /** Whether the top `depth` operators of a plan would all run natively. */
  def wouldBeNative(plan: SparkPlan, depth: Int, session: SparkSession): Boolean =
    Iterator
      .iterate(new ReplaceOperators(session).dryRun(plan))(_.children.head)
      .take(depth)
      .forall(_.isInstanceOf[AccelExec])
}
