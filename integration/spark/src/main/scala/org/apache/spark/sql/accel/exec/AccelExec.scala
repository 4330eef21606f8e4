package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.observe.{AccelCollectMetricsExec, AccelWatermarkExec}
import org.apache.spark.sql.accel.exec.python.{AccelPythonExec, PythonOperator}
import org.apache.spark.sql.accel.plan.Streams
import org.apache.spark.sql.accel.shim.Streaming.EventTimeWatermarkExec
import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, Partitioning}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{CollectLimitExec, CollectMetricsExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.SortAggregateExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * A native node that replaces the Spark operator `original`, and has the same children.
 *
 * Each implementation is a case class whose fields are `original` and its expressions. The
 * expressions are repeated there because Spark looks for subqueries only in a node's own fields.
 */
trait AccelExec extends SparkPlan {
  def original: SparkPlan

  /** This node's metrics, keyed by the names under which the sidecar reports them. */
  @transient private[exec] lazy val nativeMetrics: Map[String, SQLMetric] = {
    val named = NativeMetrics.bySidecarName(metrics)
    if (Streams.isStreaming(original)) NativeMetrics.ofStream(named) else named
  }

  @transient @volatile private var rescuedFrom: String = _

  /**
   * The native failure that made Spark's operators take over this node's tasks, if there was one.
   */
  def rescueCause: Option[String] = Option(rescuedFrom)

  private[exec] def noteRescue(cause: String): Unit = rescuedFrom = cause

  /** Starts this node's subqueries and waits for them, as executing it would. */
  private[exec] def awaitSubqueries(): Unit = executeQuery(())

  override def output: Seq[Attribute] = original.output
  override def producedAttributes: AttributeSet = original.producedAttributes
  override def outputPartitioning: Partitioning = original.outputPartitioning
  override def requiredChildDistribution: Seq[Distribution] = original.requiredChildDistribution

  override def outputOrdering: Seq[SortOrder] =
    if (AccelExec.usesHashing(original)) Nil else original.outputOrdering

  override def requiredChildOrdering: Seq[Seq[SortOrder]] =
    if (AccelExec.usesHashing(original)) children.map(_ => Nil) else original.requiredChildOrdering

  override def mapExpressions(f: Expression => Expression): this.type = {
    val mapped = original.mapExpressions(f)
    if (mapped eq original) this
    else {
      val node = rewrap(mapped)
      node.copyTagsFrom(this)
      node.asInstanceOf[this.type]
    }
  }

  override protected def doCanonicalize(): SparkPlan = rewrap(original.canonicalized)

  protected def rewrap(op: SparkPlan): AccelExec =
    if (session == null) AccelExec(op) else session.withActive(AccelExec(op))

  override def nodeName: String = AccelExec.rename(original.nodeName)
  override def simpleString(maxFields: Int): String =
    AccelExec.rename(original.simpleString(maxFields))
  override def verboseString(maxFields: Int): String =
    AccelExec.rename(original.verboseString(maxFields))
  override def verboseStringWithOperatorId(): String = {
    val details = original.verboseStringWithOperatorId().stripLeading().dropWhile(_ != '\n')
    s"\n$formattedNodeName$details"
  }
}

object AccelExec {

  /**
   * The functions that were disabled when the node was planned. They are kept in a tag because the
   * setting may change before the node runs.
   */
  private[accel] val DisabledFunctions = TreeNodeTag[Seq[String]]("accel.disabledFunctions")

  /** The engine's rewrites that were disabled when the node was planned. */
  private[accel] val DisabledRewrites = TreeNodeTag[Seq[String]]("accel.disabledRewrites")

  /** Marks a semi join that Accel added only to drop rows early. Removing it changes no answer. */
  private[accel] val JoinFilter = TreeNodeTag[Unit]("accel.joinFilter")

  /** On a scan, the most of Spark's tasks that may run as one; see `CombineScanTasks`. */
  private[accel] val CombinedTasks = TreeNodeTag[Int]("accel.combinedTasks")

  /** The native node for `op`, which the sidecar must have accepted. */
  def apply(op: SparkPlan): AccelExec = op match {
    case shuffle: ShuffleExchangeExec => AccelShuffleExchangeExec(shuffle, op.expressions)
    case broadcast: BroadcastExchangeExec => AccelBroadcastExchangeExec(broadcast)
    case limit: CollectLimitExec => AccelCollectLimitExec(limit)
    case write: WriteFilesExec => AccelWriteFilesExec(write)
    case write: TableWriteExec => AccelTableWriteExec(write)
    case metrics: CollectMetricsExec => new AccelCollectMetricsExec(metrics)
    case watermark: EventTimeWatermarkExec => new AccelWatermarkExec(watermark)
    case CacheScan(_) => AccelCacheScanExec(op)
    case PythonOperator(_) => AccelPythonExec(op, op.expressions)
    case _ => AccelOperatorExec(op, op.expressions)
  }

  /** The Spark operator that `node` replaces, or `node` itself if it is not native. */
  def unwrap(node: SparkPlan): SparkPlan = node match {
    case native: AccelExec => native.original
    case _ => node
  }

  /**
   * Whether the native form of `op` uses a hash table, and so neither needs nor keeps a row order
   * that Spark's operator might. Even a broadcast join loses the order of its probe side if it
   * spills.
   */
  def usesHashing(op: SparkPlan): Boolean = op match {
    case _: BaseJoinExec | _: SortAggregateExec => true
    case _ => false
  }

  private val Renamed = Seq(
    "SortMergeJoin" -> "ShuffledHashJoin",
    "SortAggregate" -> "HashAggregate",
    "ObjectHashAggregate" -> "HashAggregate",
    "FileScan" -> "Scan")

  /** Turns the name or the description of a Spark operator into that of its native node. */
  private[accel] def rename(text: String): String = "Accel" + Renamed
    .collectFirst { case (from, to) if text.startsWith(from) => to + text.drop(from.length) }
    .getOrElse(text)
}
