package org.apache.spark.sql.accel.plan

import scala.collection.compat._

import org.apache.spark.internal.Logging
import org.apache.spark.sql.accel.{AccelConf, Redaction}
import org.apache.spark.sql.accel.AccelConf.Modes
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive._
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.internal.SQLConf

/** Tells the user what is native: in the log, in EXPLAIN, and by failing in strict mode. */
private[accel] object Explanations extends Logging {

  /**
   * With `spark.accel.mode=explain`, Spark runs everything. This tag on the root of a stage then
   * says, for each of its operators from the top down, whether it would have been native.
   */
  private val DryRun = TreeNodeTag[Seq[Decision]]("accel.dryRun")

  private val ExplainModeNotice =
    s"${AccelConf.Mode.key} is ${Modes.Explain}, so Spark runs all of this."

  def logFallbacks(planned: SparkPlan): Unit = if (log.isInfoEnabled) {
    planned.flatMap(Fallbacks.decision).flatMap(_.fallbacks).foreach(logInfo(_))
  }

  /**
   * Tags `stage`, which Spark will run, with which of its operators would have been native, and
   * logs that. `planned` is the plan that Accel would have run in its place.
   */
  def recordDryRun(stage: SparkPlan, planned: SparkPlan): SparkPlan = {
    val decisions = planned.flatMap(Fallbacks.decision)
    stage.setTagValue(DryRun, decisions)
    // This is a warning because Spark's shells hide lower log levels by default.
    if (decisions.nonEmpty) logWarning(s"$ExplainModeNotice Otherwise:\n${summary(decisions)}")
    stage
  }

  /**
   * For `spark.accel.mode=explain`, in which Spark runs everything: whether the exchange of the
   * earlier stage that `output` reads would have been native.
   */
  def wouldBeNative(output: SparkPlan): Boolean = output match {
    case read: AQEShuffleReadExec => wouldBeNative(read.child)
    case stage: QueryStageExec => wouldBeNative(stage.plan)
    case reused: ReusedExchangeExec => wouldBeNative(reused.child)
    case exchange => exchange.getTagValue(DryRun).exists(_.headOption.exists(_.native))
  }

  /**
   * Implements strict mode: throws if anything falls back. Scans of rows that Spark already holds,
   * such as an RDD or a cache, are allowed. So is the code that a table format adds to a plan.
   */
  def requireNative(planned: SparkPlan): Unit = {
    val causes = planned.flatMap {
      case _: LocalTableScanExec | _: RDDScanExec => Nil
      case node if node.nodeName == "Scan OneRowRelation" => Nil
      case _: InMemoryTableScanExec | _: ExternalRDDScanExec[_] => Nil
      case SerializeFromObjectExec(_, _: ExternalRDDScanExec[_]) => Nil
      case node if TableFormats.all.exists(_.owns(AccelExec.unwrap(node))) => Nil
      case node => Fallbacks.decision(node).toSeq.flatMap(_.causes)
    }
    if (causes.nonEmpty) failStrictly(causes.distinct)
  }

  /** Reports work that falls back outside any plan, where EXPLAIN cannot show it. */
  def leftToSpark(work: String, reason: String, conf: SQLConf): Unit = {
    val cause = s"Spark runs $work: ${Redaction.text(conf, reason)}"
    logInfo(cause)
    if (conf.getConf(AccelConf.Mode) == Modes.Strict) failStrictly(Seq(cause))
  }

  private def failStrictly(causes: Seq[String]): Nothing = {
    val problem = s"${AccelConf.Mode.key} is ${Modes.Strict}, and the query falls back."
    throw new UnsupportedOperationException((problem +: causes).mkString("\n"))
  }

  /**
   * Accel's section of EXPLAIN. Stages that adaptive execution has not planned yet get a dry run:
   * they are planned only to show what would be native.
   */
  private[plan] def describe(plan: SparkPlan, planner: ReplaceOperators): String = {
    // Spark asks for a description after every stage of a running query. Planning its remaining
    // stages each time, only for display, would cost too much, so that is skipped.
    val running = Option(plan.session.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
      .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
      .exists(_.executedPlan eq plan)
    val enabled = planner.conf.getConf(AccelConf.Enabled)
    def walk(node: SparkPlan): Seq[SparkPlan] = node match {
      case adaptive: AdaptiveSparkPlanExec if enabled && !running && !adaptive.isFinalPlan =>
        walk(planner.dryRun(adaptive.executedPlan))
      case adaptive: AdaptiveSparkPlanExec => walk(adaptive.executedPlan)
      case stage: QueryStageExec => walk(stage.plan)
      case _: ReusedExchangeExec | _: SubqueryAdaptiveBroadcastExec => Nil
      case _ => node +: (node.children ++ node.subqueries).flatMap(walk)
    }
    val nodes = walk(plan).distinctBy(_.id)
    val rescues = for {
      node <- nodes.collect { case native: AccelExec => native }
      cause <- node.rescueCause
    } yield s"Spark ran tasks of ${Fallbacks.name(node.original)} in a rescue: $cause"
    val decisions = nodes.flatMap { node =>
      node.getTagValue(DryRun).getOrElse(Fallbacks.decision(node).toSeq)
    }
    val text =
      if (decisions.isEmpty && !enabled) s"${AccelConf.Enabled.key} is false."
      else if (decisions.isEmpty) "No operator has been planned."
      else if (planner.isExplainMode) s"$ExplainModeNotice Otherwise:\n${summary(decisions)}"
      else summary(decisions)
    (text +: rescues).mkString("", "\n", "\n")
  }

  private def summary(decisions: Seq[Decision]): String = {
    val native = decisions.filter(_.native).map(_.operator)
    val names = if (native.isEmpty) "" else native.distinct.mkString(": ", ", ", "")
    val count = s"${native.size} of ${decisions.size} operators are native$names"
    (count +: decisions.flatMap(_.fallbacks).distinct).mkString("\n")
  }
}
