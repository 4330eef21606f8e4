package org.apache.spark.sql.accel.plan

import java.lang.invoke.MethodHandles

import scala.util.{Try, Using}

import org.apache.spark.sql.{ExtendedExplainGenerator, SparkSessionExtensions}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.plan.rewrite.{HeldShuffleExec, Rewrites}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.internal.SQLConf

/**
 * Registers Accel's planning steps with Spark, in the order in which they run. The driver plugin
 * adds this class to `spark.sql.extensions`.
 *
 * Every step here is required, except the two that apply the optional [[Rewrites]].
 */
class AccelExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    // This step runs while Spark turns the logical plan into a physical plan.
    extensions.injectPlannerStrategy(_ => RowOrder.TagSorts)

    // These steps run only with adaptive execution, on the whole query, each time that Spark plans
    // it.
    extensions.injectQueryStagePrepRule(_ => ObservedOrder)
    extensions.injectQueryStagePrepRule(new Rewrites.OnQuery(_))
    extensions.injectQueryStagePrepRule(_ => ObservedStageExec.Insert)

    // These steps run only with adaptive execution, on each stage that is about to run.
    extensions.injectQueryStageOptimizerRule(_ => HeldShuffleExec.Unwrap)
    extensions.injectQueryStageOptimizerRule(_ => ObservedStageExec.Remove)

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

  /**
   * Defines `AccelExplainProvider` in Spark's own class loader, and returns the class name to add
   * to `spark.sql.extendedExplainProviders`.
   *
   * Every query loads the providers through its thread's class loader, and fails if one is missing.
   * On some threads, such as those of a Java parallel stream, that loader does not see `--jars`.
   */
  lazy val explainProvider: Try[String] = {
    val name = "org.apache.spark.sql.AccelExplainProvider"
    val neighbour = classOf[ExtendedExplainGenerator]
    def define = Using(getClass.getResourceAsStream(s"/${name.replace('.', '/')}.class")) { file =>
      MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup).defineClass(file.readAllBytes)
    }
    Try(Class.forName(name, false, neighbour.getClassLoader)).orElse(define).map(_ => name)
  }
}

/**
 * Replaces operators before Spark inserts its row/column transitions, and fixes those afterwards.
 */
private final class AccelColumnarRule(replace: ReplaceOperators)
    extends ColumnarRule
    with ExtendedExplainGenerator {
  override def preColumnarTransitions: Rule[SparkPlan] = replace
  override def postColumnarTransitions: Rule[SparkPlan] = FixTransitions

  /** `AccelExplainProvider` cannot name this class, so it finds the rule by this title. */
  override def title: String = "Accel"
  override def generateExtendedInfo(plan: SparkPlan): String = Explanations.describe(plan, replace)
}
