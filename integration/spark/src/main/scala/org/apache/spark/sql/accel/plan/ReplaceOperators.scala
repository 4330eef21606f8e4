package org.apache.spark.sql.accel.plan

import java.util.{Collections, IdentityHashMap}

import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import io.accel.proto.Settings

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.shuffle.sort.SortShuffleManager
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.{AccelConf, VersionSupport, SparkCalls, Spelling}
import org.apache.spark.sql.accel.AccelConf.Modes
import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelExec}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.IN_SUBQUERY_EXEC
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, Exchange, ReusedExchangeExec}
import org.apache.spark.sql.internal.SQLConf

/** Replaces the operators that can run natively. It sees one stage, or without AQE all of them. */
private final class ReplaceOperators(session: SparkSession) extends Rule[SparkPlan] {
  override def conf: SQLConf = session.sessionState.conf

  override def apply(plan: SparkPlan): SparkPlan = {
    Spelling.checkKeys(conf.getAllConfs.keys)
    if (!conf.getConf(AccelConf.Enabled) || plan.isInstanceOf[AdaptiveSparkPlanExec]) plan
    else if (plan.exists(_.isInstanceOf[AccelExec])) plan
    else if (rehearses) Explanations.rehearsed(plan, rehearse(plan))
    else {
      val result = Thinning.withoutFallbacks(replaced(plan, rehearsal = false))
      Explanations.logFallbacks(result)
      if (conf.getConf(AccelConf.Mode) == Modes.Strict) Explanations.requireNative(result)
      result
    }
  }

  /** Whether plans are made only to be told of. */
  def rehearses: Boolean = conf.getConf(AccelConf.Mode) == Modes.Explain

  /** What `plan` would become. The result cannot run, and `plan` is left as it is. */
  def rehearse(plan: SparkPlan): SparkPlan = session.withActive {
    replaced(ObservedStageExec.Remove(HeldShuffleExec.Unhold(plan)).clone(), rehearsal = true)
  }

  private def replaced(plan: SparkPlan, rehearsal: Boolean): SparkPlan = obstacle(plan) match {
    case Some(reason) => Fallbacks.leaveAll(plan, reason)
    case None =>
      ObservedOrder.settle(plan, resultIsKept = !rehearsal && ResultUse.isKept)
      stages(if (rehearsal) plan else prunedByNativeBroadcasts(plan), rehearsal)
  }

  private def obstacle(plan: SparkPlan): Option[String] =
    if (plan.exists(_.logicalLink.exists(_.isStreaming))) Some("the query is streaming")
    else if (SparkEnv.get.conf.get(config.IO_ENCRYPTION_ENABLED)) {
      Some(s"${config.IO_ENCRYPTION_ENABLED.key} is on, and Accel's files are not encrypted")
    } else Sidecar.unavailable

  /** Plans the stages from the bottom up. Each sees those below it as leaves. */
  private def stages(root: SparkPlan, rehearsal: Boolean): SparkPlan = {
    val below = Collections.newSetFromMap(new IdentityHashMap[SparkPlan, java.lang.Boolean])
    def cut(node: SparkPlan): SparkPlan = node.mapChildren {
      case exchange: Exchange =>
        val planned = stages(exchange, rehearsal).asInstanceOf[Exchange]
        val leaf = ReusedExchangeExec(exchange.output, planned)
        below.add(leaf)
        leaf
      case other => cut(other)
    }
    def rejoin(node: SparkPlan): SparkPlan = node match {
      case leaf: ReusedExchangeExec if below.contains(leaf) => leaf.child
      case _ => node.mapChildren(rejoin)
    }
    rejoin(stage(cut(root), rehearsal))
  }

  private def stage(plan: SparkPlan, rehearsal: Boolean): SparkPlan =
    VersionSupport.stageObstacle(plan).toLeft(()).flatMap { _ =>
      InputFile.resolve(plan).toRight("the stage asks which file each row comes from")
    } match {
      case Left(why) => Fallbacks.leaveAll(plan, why)
      case Right(resolved) =>
        val disabled = new Disabled(conf)
        val settings = Settings
          .newBuilder()
          .setHostExpressions(conf.getConf(AccelConf.HostExpressions))
          .addAllDisabled(disabled.functions.asJava)
        val verdicts = new Verdicts(settings.build(), disabled, shuffleObstacle, rehearsal)
        try RowOrder.keeping(resolved)(verdicts.applyTo)
        catch {
          case e @ (NonFatal(_) | _: StackOverflowError) =>
            logWarning("Accel could not plan a stage, so it runs on Spark.", e)
            Fallbacks.leaveAll(plan, s"planning failed: $e")
        }
    }

  private def shuffleObstacle: Option[String] = {
    val storage = config.SHUFFLE_IO_PLUGIN_CLASS
    if (SparkCalls.shuffleManager.getClass != classOf[SortShuffleManager]) {
      Some("the shuffle manager is not Spark's own")
    } else {
      val isDefault = storage.defaultValue.contains(SparkEnv.get.conf.get(storage))
      Option.unless(isDefault)(s"${storage.key} is set")
    }
  }

  /**
   * Without AQE, partition pruning has a broadcast of its own that no columnar rule sees, and counts
   * on reuse to merge it with the join's. Planning it in the same way keeps the two equal.
   */
  private def prunedByNativeBroadcasts(plan: SparkPlan): SparkPlan =
    plan.transformAllExpressionsWithPruning(_.containsPattern(IN_SUBQUERY_EXEC)) {
      case in: InSubqueryExec =>
        in.plan match {
          case keys: SubqueryBroadcastExec if keys.child.isInstanceOf[BroadcastExchangeExec] =>
            val rules = Seq(new AccelColumnarRule(this))
            val replan = ApplyColumnarRulesAndInsertTransitions(rules, outputsColumnar = false)
            val exchange = CollapseCodegenStages()(replan(unprepared(keys.child)))
            in.withNewPlan(keys.copy(child = exchange))
          case _ => in
        }
    }

  private def unprepared(plan: SparkPlan): SparkPlan = plan match {
    case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec | _: AccelAdapterExec =>
      unprepared(plan.children.head)
    case native: AccelExec => unprepared(native.original)
    case _ => plan.mapChildren(unprepared)
  }
}
