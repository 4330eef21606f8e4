package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.accel.table.{TableFormats, TableWrite}
import org.apache.spark.sql.accel.{AccelConf, Guard}
import org.apache.spark.sql.accel.plan.rewrite.{HeldShuffleExec, Rewrites, SpreadJoinExec}
import org.apache.spark.sql.accel.search.IndexCommands
import org.apache.spark.sql.accel.shim.Explain
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.internal.SQLConf

/**
 * Registers Accel's planning steps with Spark, in the order in which they run. The driver plugin
 * adds this class to `spark.sql.extensions`.
 *
 * Every step here is required, except those that apply the optional [[Rewrites]]. If a required
 * step fails, Spark runs the query. If a rewrite fails, it is skipped.
 */
class AccelExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    // These steps run while Spark turns the logical plan into a physical plan.
    extensions.injectPlannerStrategy(_ => Guarded.strategy(RowOrder.TagSorts))
    extensions.injectPlannerStrategy(_ => TableWrite.Strategy)
    extensions.injectPlannerStrategy(session => Guarded.strategy(new TableFormats.Writes(session)))
    Explain.inject(extensions)
    IndexCommands.inject(extensions)

    // These steps run only with adaptive execution, on the whole query, each time that Spark plans
    // it.
    extensions.injectQueryStagePrepRule(_ => Guarded.rule(ObservedOrder))
    extensions.injectQueryStagePrepRule(new Rewrites.OnQuery(_))
    extensions.injectQueryStagePrepRule(_ => Guarded.rule(ObservedStageExec.Insert))

    // These steps run only with adaptive execution, on each stage that is about to run.
    extensions.injectQueryStageOptimizerRule(_ => Guarded.rule(HeldShuffleExec.Unwrap))
    extensions.injectQueryStageOptimizerRule(_ => Guarded.rule(ObservedStageExec.Remove))
    extensions.injectQueryStageOptimizerRule(new Rewrites.OnReads(_))
    extensions.injectQueryStageOptimizerRule(_ => Guarded.rule(SpreadJoinExec.Unwrap))

    // These steps run on each stage, or on the whole query without adaptive execution. Spark
    // applies the postColumnarTransitions of its columnar rules in reverse order, so the rewrites
    // are registered first in order to run after AccelColumnarRule.
    extensions.injectColumnar(new Rewrites.OnStage(_))
    extensions.injectColumnar(session => new AccelColumnarRule(new ReplaceOperators(session)))
  }
}

private[accel] object AccelExtensions {

  /** Whether native nodes will replace Spark's operators. If not, no rule should alter the plan. */
  def replaces(conf: SQLConf): Boolean =
    conf.getConf(AccelConf.Enabled) && Sidecar.unavailable.isEmpty &&
      conf.getConf(AccelConf.Mode) != AccelConf.Modes.Explain
}

/**
 * Replaces operators before Spark inserts its row/column transitions, and fixes those afterwards.
 */
private final class AccelColumnarRule(replace: ReplaceOperators)
    extends ColumnarRule
    with Explain.Section {
  override def preColumnarTransitions: Rule[SparkPlan] = replace
  override def postColumnarTransitions: Rule[SparkPlan] = FixTransitions
  override def generateExtendedInfo(plan: SparkPlan): String =
    Guard.step(Explanations.describe(plan, replace)).left.map(_ + "\n").merge
}
