package org.apache.spark.sql.accel.exec.observe

import org.apache.commons.lang3.reflect.MethodUtils

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.Row
import org.apache.spark.sql.accel.exec.{AccelExec, Rows}
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.shim.StreamNodes.WatermarkNode
import org.apache.spark.sql.accel.shim.Streaming._
import org.apache.spark.sql.accel.translate.Observations
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate
import org.apache.spark.sql.execution.{AggregatingAccumulator, CollectMetricsExec, RDDScanExec}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A native node that measures its rows. Spark reads the measurements by searching the plan for its
 * own operator's class, so each implementation is a subclass of that operator.
 */
private[accel] sealed trait AccelObserverExec extends AccelExec {

  /** The work of this node, which adds to this node's accumulator. */
  def observation: ObserveExec

  override def supportsColumnar: Boolean = true
  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, original)

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    Subtree.of(this).outputs(this).batches

  override protected def doExecute(): RDD[InternalRow] = Rows.of(this, executeColumnar()).execute()

  // Spark would pass the fields of its own operator to this class's constructor.
  override def makeCopy(fields: Array[AnyRef]): SparkPlan = {
    val node = rewrap(original.makeCopy(fields))
    node.copyTagsFrom(this)
    node
  }

  override protected def jsonFields: List[org.json4s.JField] = Nil

  // A rule's result is dropped if it equals the old node, so this must not equal Spark's operator.
  override def canEqual(other: Any): Boolean = other.isInstanceOf[AccelObserverExec]

  override def equals(other: Any): Boolean = other match {
    case node: AccelObserverExec => node.original == original
    case _ => false
  }
}

/** The native node of `Dataset.observe`. */
final class AccelCollectMetricsExec(val original: CollectMetricsExec)
    extends CollectMetricsExec(original.name, original.metricExpressions, original.child)
    with AccelObserverExec {
  @transient private lazy val functions = Observations.functionsOf(original)

  /** Spark's operator for the same metrics over rows of buffers. Only its accumulator is used. */
  @transient private lazy val collector = session.withActive {
    val merging = metricExpressions.map(_.transformUp { case function: DeclarativeAggregate =>
      MergeOf(function)
    }.asInstanceOf[NamedExpression])
    val buffers = functions.flatMap(_.inputAggBufferAttributes)
    CollectMetricsExec(name, merging, RDDScanExec(buffers, sparkContext.emptyRDD, "buffers"))
  }

  override def observation: ObserveExec = {
    collector.execute() // This runs no job. On Spark 3.5, it resets the accumulator.
    val accumulator =
      MethodUtils.invokeMethod(collector, true, "accumulator").asInstanceOf[AggregatingAccumulator]
    ObserveExec(functions, accumulator.add, child)
  }

  override def collectedMetrics: Row = collector.collectedMetrics

  override def resetMetrics(): Unit = {
    collector.resetMetrics()
    super.resetMetrics()
  }

  override protected def withNewChildInternal(newChild: SparkPlan): CollectMetricsExec =
    rewrap(original.withNewChildren(Seq(newChild))).asInstanceOf[CollectMetricsExec]
}

/** The native node of `Dataset.withWatermark`, which finds the latest event time of a batch. */
final class AccelWatermarkExec(val original: EventTimeWatermarkExec)
    extends WatermarkNode(original)
    with AccelObserverExec {
  override val output: Seq[Attribute] = original.output

  override def observation: ObserveExec =
    ObserveExec(
      Observations.functionsOf(original),
      AccelWatermarkExec.adding(eventTimeStats),
      child)

  override protected def withNewChildInternal(newChild: SparkPlan): EventTimeWatermarkExec =
    rewrap(original.withNewChildren(Seq(newChild))).asInstanceOf[EventTimeWatermarkExec]
}

private object AccelWatermarkExec {

  /** The buffers hold the maximum, the minimum, the sum and the count of the event times. */
  def adding(total: EventTimeStatsAccum): InternalRow => Unit = { buffers =>
    val count = buffers.getLong(3)
    if (count > 0) {
      val mean = buffers.getDouble(2) / count
      total.value.merge(new EventTimeStats(buffers.getLong(0), buffers.getLong(1), mean, count))
    }
  }
}
