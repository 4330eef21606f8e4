package org.apache.spark.sql.accel.plan

import java.util.{Collections, IdentityHashMap}

import scala.jdk.CollectionConverters._

import io.accel.proto.Settings

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.{AccelConf, Guard, Spelling}
import org.apache.spark.sql.accel.AccelConf.Modes
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.plan.rewrite.{HeldShuffleExec, JoinFilters}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.accel.translate.Unions
import org.apache.spark.sql.accel.translate.known.KnownSettings
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.exchange.{Exchange, ReusedExchangeExec}
import org.apache.spark.sql.internal.SQLConf

/**
 * Replaces the operators that can run natively with Accel's nodes. With adaptive execution, Spark
 * calls this rule on one stage at a time. Without it, Spark passes the whole query.
 */
private final class ReplaceOperators(session: SparkSession) extends Rule[SparkPlan] {
  override def conf: SQLConf = session.sessionState.conf

  override def apply(plan: SparkPlan): SparkPlan = {
    Spelling.checkKeys(conf.getAllConfs.keys)
    if (!conf.getConf(AccelConf.Enabled) || plan.isInstanceOf[AdaptiveSparkPlanExec]) plan
    else if (plan.exists(_.isInstanceOf[AccelExec])) plan
    else if (isExplainMode) orOnSpark(plan)(Explanations.recordDryRun(plan, dryRun(plan)))
    else {
      val result = orOnSpark(plan)(JoinFilters.removeNonNative(replaced(plan, isDryRun = false)))
      Guard.step(Explanations.logFallbacks(result))
      if (conf.getConf(AccelConf.Mode) == Modes.Strict && bookkeepingReason(plan).isEmpty) {
        Explanations.requireNative(result)
      }
      result
    }
  }

  /** Returns `planned`. If that fails, returns `plan` for Spark to run, with the reason. */
  private def orOnSpark(plan: SparkPlan)(planned: => SparkPlan): SparkPlan =
    Guard.step(planned).left.map(Fallbacks.markAllFallback(plan, _)).merge

  /** Whether Accel only reports what would be native, while Spark runs everything. */
  def isExplainMode: Boolean = conf.getConf(AccelConf.Mode) == Modes.Explain

  /**
   * A dry run: returns what `plan` would become. The result cannot run, and `plan` is unchanged.
   */
  def dryRun(plan: SparkPlan): SparkPlan = session.withActive {
    replaced(ObservedStageExec.Remove(HeldShuffleExec.Unwrap(plan)).clone(), isDryRun = true)
  }

  private def replaced(plan: SparkPlan, isDryRun: Boolean): SparkPlan = queryFallbackReason(
    plan) match {
    case Some(reason) => Fallbacks.markAllFallback(plan, reason)
    case None =>
      def isKept = plan.exists(Streams.isStreaming) || !isDryRun && ResultUse.keepsPartitions
      ObservedOrder.finalizeStage(plan, keepsPartitions = isKept)
      val ordered = JoinFilters.removeObserved(plan)
      stages(if (isDryRun) ordered else DynamicPruning.replanBroadcasts(ordered, this), isDryRun)
  }

  /** Why Spark must run the whole query, if it must. */
  private def queryFallbackReason(plan: SparkPlan): Option[String] =
    Sidecar.unavailable
      .orElse(Guarded.fallbackReason(plan))
      .orElse(Streams.queryFallbackReason(plan))
      .orElse(bookkeepingReason(plan))
      .orElse(KnownSettings.ofQueries.check(conf).left.toOption)

  /** A table format's queries on its own log are small, and are made of its own functions. */
  private def bookkeepingReason(plan: SparkPlan): Option[String] =
    TableFormats.all.find(format => JoinFilters.everyNode(plan).exists(format.readsLog)).map {
      format => s"this is one of ${format.name}'s queries on its own log"
    }

  /**
   * Plans each stage separately, from the bottom up. While a stage is planned, the exchanges that
   * it reads are wrapped in `ReusedExchangeExec`, so that they look like finished stages.
   */
  private def stages(root: SparkPlan, isDryRun: Boolean): SparkPlan = {
    val below = Collections.newSetFromMap(new IdentityHashMap[SparkPlan, java.lang.Boolean])
    def cut(node: SparkPlan): SparkPlan = node.mapChildren {
      case exchange: Exchange =>
        val planned = stages(exchange, isDryRun).asInstanceOf[Exchange]
        val leaf = ReusedExchangeExec(exchange.output, planned)
        below.add(leaf)
        leaf
      case other => cut(other)
    }
    def rejoin(node: SparkPlan): SparkPlan = node match {
      case leaf: ReusedExchangeExec if below.contains(leaf) => leaf.child
      case _ => node.mapChildren(rejoin)
    }
    rejoin(stage(cut(root), isDryRun))
  }

  private def stage(plan: SparkPlan, isDryRun: Boolean): SparkPlan =
    Unions.stageFallbackReason(plan).orElse(Streams.stageFallbackReason(plan)).toLeft(()).flatMap {
      _ =>
        InputFile.resolve(MetadataColumn.deferred(plan)).toRight(InputFile.FallbackReason)
    } match {
      case Left(why) => Fallbacks.markAllFallback(plan, why)
      case Right(resolved) =>
        Observers.mark(resolved)
        val disabled = new DisabledNames(conf)
        val settings = Settings
          .newBuilder()
          .setHostExpressions(conf.getConf(AccelConf.HostExpressions))
          .addAllDisabled(disabled.functions.asJava)
          .addAllDisabledRewrites(disabled.rewrites.ofEngine.asJava)
        val planner = new StagePlanner(settings.build(), disabled, isDryRun)
        orOnSpark(plan)(RowOrder.preserving(resolved)(planner.applyTo))
    }
}
