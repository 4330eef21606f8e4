package org.apache.spark.sql.accel.profile

import java.util.{Collections, IdentityHashMap}

import scala.collection.compat._

import org.apache.spark.sql.accel.Redaction
import org.apache.spark.sql.accel.exec.python.AccelPythonExec
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.exec.{AccelExec, AccelOperatorExec}
import org.apache.spark.sql.accel.plan.Fallbacks
import org.apache.spark.sql.execution.{CoalesceExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanHelper, QueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, Exchange, ReusedExchangeExec}
import org.apache.spark.util.Utils

/**
 * The total task time of one scheduler stage, and the SQL metrics that it updated, by metric id.
 *
 * @param avoidable see [[StageTiming]]
 */
private final case class StageMetrics(
    seconds: Double,
    metrics: Map[Long, Long],
    avoidable: Option[(Long, Long)])

/** A unit of the profile: one native node, or all of Spark's operators in one stage. */
private final case class Work(nodes: Seq[SparkPlan], seconds: Double) {
  def native: Boolean = nodes.head.isInstanceOf[AccelExec]
  def name: String = nodes.map(Measurements.name).distinct.mkString(", ")
}

/**
 * The plans that a statement has run, and their metrics. The values come from the finished stages, because running
 * the plan again would reset the metrics on its nodes.
 *
 * @param secret whether the query's text is redacted, so that its nodes' details must be hidden too
 */
private final class Measurements(plans: Seq[SparkPlan], stages: Seq[StageMetrics], secret: Boolean)
    extends AdaptiveSparkPlanHelper {
  private val values = stages.flatMap(_.metrics).groupMapReduce(_._1)(_._2)(_ max _)

  /** Every node, through all stages, subqueries and the plans of caches. */
  val nodes: Seq[SparkPlan] = {
    def all(root: SparkPlan): Seq[SparkPlan] = collectWithSubqueries(root) {
      case cache: InMemoryTableScanExec => cache +: all(cache.relation.cachedPlan)
      case node => Seq(node)
    }.flatten
    plans.flatMap(all).filter(nodeSet().add)
  }

  def metric(node: SparkPlan, key: String): Long =
    node.metrics.get(key).flatMap(metric => values.get(metric.id)).getOrElse(0L)

  /** The rows that `node` put out. A node that does not count them is taken to pass them on. */
  def rows(node: SparkPlan): Option[Long] = node match {
    // The driver counts a broadcast's rows, so the count is in no stage's metrics.
    case broadcast: BroadcastExchangeExec => Some(broadcast.metrics("numOutputRows").value)
    case _ if node.metrics.contains("numOutputRows") => Some(metric(node, "numOutputRows"))
    case stage: QueryStageExec => rows(stage.plan)
    case reused: ReusedExchangeExec => rows(reused.child)
    case _ => if (node.children.size == 1) rows(node.children.head) else None
  }

  /**
   * The time of each native node, and of Spark's operators in each stage. Spark does not time its
   * operators, so together they are charged the stage's time less that of its native nodes.
   */
  val work: Seq[Work] = {
    val inner = nodeSet()
    nodes.flatMap(_.children).filterNot(_.isInstanceOf[Exchange]).foreach(inner.add)
    nodes.filterNot(inner.contains).map(stageFrom).flatMap { stage =>
      val (native, onSpark) =
        stage.filter(Fallbacks.isOperator).partition(_.isInstanceOf[AccelExec])
      val timed = native.map(node => Work(Seq(node), ownSeconds(node)))
      val rest = (secondsOf(stage) - timed.map(_.seconds).sum).max(0)
      timed ++ Option.when(onSpark.nonEmpty)(Work(onSpark, rest))
    }
  }

  val taskSeconds: Double = stages.map(_.seconds).sum.max(work.map(_.seconds).sum)

  def share(seconds: Double): Double = if (taskSeconds > 0) seconds / taskSeconds else 0

  /** A short form of the node's arguments. */
  def detail(node: SparkPlan): String = {
    val text = AccelExec.unwrap(node) match {
      case _ if secret => Utils.REDACTION_REPLACEMENT_TEXT
      case scan @ ScanSource(_) => scan.output.map(_.name).mkString("[", ", ", "]")
      case op => op.simpleString(maxFields = 10).dropWhile(_.isLetter).trim
    }
    val plain = Redaction.text(node.conf, text).replaceAll("#\\d+L?|, \\[plan_id=\\d+\\]", "")
    if (plain.length > Measurements.MaxDetail) plain.take(Measurements.MaxDetail) + "..." else plain
  }

  private def nodeSet() =
    Collections.newSetFromMap(new IdentityHashMap[SparkPlan, java.lang.Boolean])

  private def stageFrom(root: SparkPlan): Seq[SparkPlan] =
    root +: root.children.filterNot(_.isInstanceOf[Exchange]).flatMap(stageFrom)

  private def ownSeconds(node: SparkPlan): Double = node match {
    // A coalesce only waits for the fragment below it, whose nodes already report that time.
    case AccelOperatorExec(_: CoalesceExec, _) => 0
    // This node's time includes the wait for the fragment below it.
    case _: AccelPythonExec =>
      val below = stageFrom(node).tail.filter(_.isInstanceOf[AccelExec]).map(ownSeconds).sum
      (metric(node, "time") / 1e9 - below).max(0)
    case _ => metric(node, "time") / 1e9
  }

  private def secondsOf(stage: Seq[SparkPlan]): Double = {
    val ids = stage.flatMap {
      // Find the stage that writes an exchange by the metric dataSize alone, because the stage that
      // reads the exchange updates some of its other metrics.
      case exchange: Exchange => exchange.metrics.get("dataSize")
      case node => node.metrics.values
    }
    stages.filter(ran => ids.exists(m => ran.metrics.contains(m.id))).map(_.seconds).sum
  }
}

private object Measurements {
  private val MaxDetail = 120

  def name(node: SparkPlan): String = AccelExec.unwrap(node) match {
    case ScanSource(source) =>
      // Omit the folder if any of its path is redacted: a pattern may match only the whole path.
      val folder = source.folder
        .filter(path => Redaction.parts(node.conf, path.toString) == path.toString)
      s"${Fallbacks.name(node)} ${folder.fold("")(_.getName)}".trim
    case _ => Fallbacks.name(node)
  }
}
