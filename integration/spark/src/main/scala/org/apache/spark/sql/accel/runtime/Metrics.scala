package org.apache.spark.sql.accel.runtime

import java.util.{List => JavaList}

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.NodeMetrics

import org.apache.spark.TaskContext

/**
 * Updates Spark's metrics for one running fragment. The sidecar reports running totals, so this
 * class adds the difference from the previous report.
 */
private final class Metrics(fragment: Fragment) {
  private var latest = Map.empty[Int, NodeMetrics]

  def update(nodes: JavaList[NodeMetrics]): Unit = nodes.forEach { node =>
    val before = latest.getOrElse(node.getNode, NodeMetrics.getDefaultInstance)
    val own = fragment.metrics.getOrElse(node.getNode, Map.empty)
    node.getValuesMap.forEach { (name, total) =>
      val metric = own.get(name).orElse(fragment.counters.get(name))
      metric.foreach(_.add(total - before.getValuesOrDefault(name, 0)))
    }
    latest += node.getNode -> node
  }

  def totals: Map[Int, Map[String, Long]] = latest.transform { (_, node) =>
    node.getValuesMap.asScala.view.mapValues(_.longValue).toMap
  }

  /**
   * Adds the fragment's peak memory and spill to the task's metrics. Call it once, after the
   * fragment ends.
   */
  def addToTask(context: TaskContext, peakBytes: Long): Unit = {
    def sum(name: String) = latest.valuesIterator.map(_.getValuesOrDefault(name, 0)).sum
    val metrics = context.taskMetrics()
    metrics.incPeakExecutionMemory(peakBytes)
    metrics.incMemoryBytesSpilled(sum("spilled_memory_bytes"))
    metrics.incDiskBytesSpilled(sum("spilled_bytes"))
  }
}
