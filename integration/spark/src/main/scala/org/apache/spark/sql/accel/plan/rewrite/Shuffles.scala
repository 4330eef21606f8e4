package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.execution.{ScalarSubquery, SparkPlan}
import org.apache.spark.sql.execution.adaptive._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/**
 * The shuffles of a query and of its scalar subqueries, whether they have started or not. Spark runs
 * equal ones only once.
 */
private final class Shuffles(query: SparkPlan) {
  lazy val all: Seq[SparkPlan] = within(query)

  def equalTo(shuffle: SparkPlan): Seq[SparkPlan] = {
    val types = shuffle.output.map(_.dataType)
    all.filter(other => other.output.map(_.dataType) == types && other.sameResult(shuffle))
  }

  /** Whether `shuffle`, which is one of the query's, has another use. */
  def isShared(shuffle: SparkPlan): Boolean = equalTo(shuffle).size > 1

  private def within(plan: SparkPlan): Seq[SparkPlan] = plan.flatMap {
    case shuffle: ShuffleExchangeExec => Seq(shuffle)
    case stage: ShuffleQueryStageExec => stage +: within(stage.plan)
    case stage: QueryStageExec => within(stage.plan)
    case subquery: AdaptiveSparkPlanExec => within(subquery.initialPlan)
    case op =>
      op.expressions.flatMap(_.collect { case value: ScalarSubquery => within(value.plan) }).flatten
  }
}
