package org.apache.spark.sql.accel.exec.scan

import io.accel.proto.{Input => InputProto}

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.{Input, TaskInput}
import org.apache.spark.sql.accel.exec.metrics.{NativeMetrics, ScanMetrics}
import org.apache.spark.sql.accel.search.ScanIndex

/** The input of a native scan: the splits that its source has listed and packed into tasks. */
private[exec] final class ScanInput(scan: StartedScan, index: Option[ScanIndex]) extends Input {
  private val splitsOf = scan.splits

  override val rdd: Option[RDD[_]] = Some(scan.rdd)

  override def forTask(partition: Partition, context: TaskContext): TaskInput = {
    val splits = splitsOf(partition, context).map(s => index.fold(s)(_.entries.attach(s)))
    val input = InputProto.newBuilder()
    index.foreach(_.columns.foreach(input.addIndexedColumns))
    splits.foreach(split => input.addSplits(split.describe))
    val counts = context.taskMetrics().inputMetrics
    // Spark's FileScanRDD overwrites the task's bytes read when the task ends. Completion listeners
    // run in reverse order, so this one adds the sidecar's bytes after that.
    var bytes = 0L
    context.addTaskCompletionListener[Unit](_ => counts.incBytesRead(bytes))
    TaskInput(
      input = Some(input.build()),
      splits = Some(splits),
      totals = Map[String, Long => Unit](
        NativeMetrics.BytesRead.sidecarName -> (bytes += _),
        ScanMetrics.ScannedRows.sidecarName -> (counts.incRecordsRead(_))
      ) ++ index.toSeq.flatMap(_.reports)
    )
  }
}
