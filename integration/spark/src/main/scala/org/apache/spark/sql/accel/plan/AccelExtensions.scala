package org.apache.spark.sql.accel.plan

import java.lang.invoke.MethodHandles

import scala.util.{Try, Using}

import org.apache.spark.sql.{ExtendedExplainGenerator, SparkSessionExtensions}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.internal.SQLConf

/** What the plugin adds to `spark.sql.extensions`. */
class AccelExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPlannerStrategy(_ => RowOrder.NoteSorts)
    extensions.injectQueryStagePrepRule(_ => ObservedOrder)
    extensions.injectQueryStagePrepRule(new BroadcastFilters(_))
    extensions.injectQueryStagePrepRule(new JoinFilters(_))
    extensions.injectQueryStagePrepRule(session => new PartialLists(new ReplaceOperators(session)))
    extensions.injectQueryStagePrepRule(_ => ObservedStageExec.Insert)
    extensions.injectQueryStageOptimizerRule(_ => HeldShuffleExec.Unhold)
    extensions.injectQueryStageOptimizerRule(_ => ObservedStageExec.Remove)
    extensions.injectColumnar(new ObservedPartitions(_))
    extensions.injectColumnar(session => new AccelColumnarRule(new ReplaceOperators(session)))
  }
}

private[accel] object AccelExtensions {

  /** Whether operators will be replaced, so that it pays to shape a plan for that. */
  def replaces(conf: SQLConf): Boolean =
    conf.getConf(AccelConf.Enabled) && Sidecar.unavailable.isEmpty &&
      conf.getConf(AccelConf.Mode) != AccelConf.Modes.Explain

  /**
   * The class to add to `spark.sql.extendedExplainProviders`, once Spark's own loader knows it.
   *
   * Every query loads the providers through its thread's loader, and fails if one is missing. On
   * some threads, such as those of a parallel stream, that loader does not see `--jars`.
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

private final class AccelColumnarRule(replace: ReplaceOperators)
    extends ColumnarRule
    with ExtendedExplainGenerator {
  override def preColumnarTransitions: Rule[SparkPlan] = replace
  override def postColumnarTransitions: Rule[SparkPlan] = Boundaries

  /** `AccelExplainProvider` finds the rule by this. */
  override def title: String = "Accel"
  override def generateExtendedInfo(plan: SparkPlan): String = Explanations.describe(plan, replace)
}
