package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.{TreeNode, TreeNodeTag}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/** Wraps the steps that prepare a query for native nodes, so that their failure fails no query. */
private object Guarded {

  /** On every node of a plan for which a step failed, this tag holds the reason. */
  private val Unprepared = TreeNodeTag[String]("accel.unprepared")

  /** A rule that, if `inner` fails, leaves the plan as it was and has Spark run all of it. */
  def rule(inner: => Rule[SparkPlan]): Rule[SparkPlan] = new Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan =
      Guard.step(inner(plan)).left.map(mark(plan, _)).merge
  }

  def strategy(inner: => SparkStrategy): SparkStrategy = new SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] =
      Guard.step(inner(plan)).left.map(mark(plan, _)).getOrElse(Nil)
  }

  /** Why Spark must run `stage`, if a step failed to prepare it. */
  def fallbackReason(stage: SparkPlan): Option[String] = stage.flatMap { node =>
    node.getTagValue(Unprepared).orElse(node.logicalLink.flatMap(_.getTagValue(Unprepared)))
  }.headOption

  private def mark[T <: TreeNode[T]](plan: T, reason: String): T = {
    plan.foreach(_.setTagValue(Unprepared, reason))
    plan
  }
}
