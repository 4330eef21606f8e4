package org.apache.spark.sql.accel.exec.metrics

import org.apache.spark.sql.execution.metric.SQLMetric

/** Counts a rescued task's output in the metrics where the sidecar would have counted it. */
private[exec] final class OutputCounts(metrics: Map[String, SQLMetric]) extends Serializable {
  private val rows = metrics.get(NativeMetrics.Rows.sidecarName)
  private val size = metrics.get(NativeMetrics.DataSize.sidecarName)

  /** Counts one row. */
  def add(bytes: Int): Unit = {
    rows.foreach(_.add(1))
    size.foreach(_.add(bytes.toLong))
  }
}
