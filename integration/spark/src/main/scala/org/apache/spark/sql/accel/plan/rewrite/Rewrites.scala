package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.plan.AccelExtensions
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadRule
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, ShuffleOrigin}

/** The list of optional rewrites, and the Spark rules that apply those which are enabled. */
private[plan] object Rewrites {

  /** The plugin's rewrites, in the order in which they are applied. */
  val All: Seq[Rewrite] = Seq(
    ShareAggregates,
    StageAfterHaving,
    ChainedJoinFilters,
    BroadcastJoinFilters,
    ShuffleJoinFilters,
    CollectListAsArrays,
    PackPercentiles,
    SpreadHotKeys,
    SortMergeJoinToHashJoin,
    SortAggregateToHashAggregate,
    SkipShuffleSampling,
    SplitLargeAggregates,
    CombineScanTasks
  )

  /** The names of the engine's passes, in the Go package `rewrite`. The sidecar applies these. */
  val EnginePasses: Seq[String] =
    Seq(
      "CaseToFilter",
      "GroupBeforeExpand",
      "UnorderedExpand",
      "RankBeforeSort",
      "PushFilterIntoScan",
      "PruneColumns")

  /** The rule that calls [[Rewrite.rewriteQuery]]. */
  final class OnQuery(session: SparkSession) extends Rule[SparkPlan] {
    override def apply(query: SparkPlan): SparkPlan =
      applyAll(query, session)(_.rewriteQuery(_, session))
  }

  /** The rule that calls [[Rewrite.rewriteReads]]. Spark validates the results of this class. */
  final class OnReads(session: SparkSession) extends AQEShuffleReadRule {
    override protected def supportedShuffleOrigins: Seq[ShuffleOrigin] = Seq(ENSURE_REQUIREMENTS)

    override def apply(stage: SparkPlan): SparkPlan =
      applyAll(stage, session)(_.rewriteReads(_, session))
  }

  /** The rule that calls [[Rewrite.rewriteStage]]. */
  final class OnStage(session: SparkSession) extends ColumnarRule {
    override val postColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
      override def apply(stage: SparkPlan): SparkPlan =
        applyAll(stage, session)(_.rewriteStage(_, session))
    }
  }

  private def applyAll(plan: SparkPlan, session: SparkSession)(
      run: (Rewrite, SparkPlan) => SparkPlan): SparkPlan =
    Guard.step(enabled(session)).getOrElse(Nil).foldLeft(plan) { (before, rewrite) =>
      Guard.step(run(rewrite, before)).getOrElse(before)
    }

  private def enabled(session: SparkSession): Seq[Rewrite] = {
    val conf = session.sessionState.conf
    if (AccelExtensions.replaces(conf)) All.diff(new DisabledRewrites(conf).ofPlugin) else Nil
  }
}
