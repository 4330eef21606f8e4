package org.apache.spark.sql.accel.exec.metrics

import org.apache.spark.SparkContext
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.execution.{SortExec, SparkPlan, TakeOrderedAndProjectExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.execution.window.WindowExec

/** Which of the sidecar's metrics each kind of native node shows, and under which names. */
private[accel] object NativeMetrics {

  /**
   * One metric of a native node.
   *
   * @param key its key in `SparkPlan.metrics`, which is Spark's own key if Spark has this metric
   * @param label its name in the Spark UI
   */
  final case class Definition(key: String, sidecarName: String, label: String) {
    def create(sc: SparkContext): SQLMetric =
      if (sidecarName.endsWith("_ns")) SQLMetrics.createNanoTimingMetric(sc, label)
      else if (sidecarName.contains("bytes")) SQLMetrics.createSizeMetric(sc, label)
      else SQLMetrics.createMetric(sc, label)
  }

  val Rows: Definition = Definition("numOutputRows", "output_rows", "number of output rows")
  val Time: Definition = Definition("time", "time_ns", "time")
  val DataSize: Definition = Definition("dataSize", "data_bytes", "data size")
  val BytesRead: Definition = Definition("bytesRead", "bytes_read", "bytes read")
  private val PeakMemory = Definition("peakMemory", "peak_memory_bytes", "peak memory")
  private val SpillSize = Definition("spillSize", "spilled_bytes", "spill size")
  private val All = Seq(Rows, Time, DataSize, BytesRead, PeakMemory, SpillSize) ++ ScanMetrics.All

  /** The key of the metric that counts the node's tasks that Spark's operators ran in a rescue. */
  val Rescued = "rescuedTasks"

  def create(sc: SparkContext, op: SparkPlan): Map[String, SQLMetric] = {
    val particular = op match {
      case ScanSource(_) => BytesRead +: ScanMetrics.All
      case _: BroadcastExchangeExec => Seq(DataSize)
      case _: ShuffleExchangeExec => Seq(DataSize, PeakMemory, SpillSize)
      case _: BaseAggregateExec | _: BaseJoinExec | _: SortExec | _: TakeOrderedAndProjectExec |
          _: WindowExec | _: WriteFilesExec | _: TableWriteExec =>
        Seq(PeakMemory, SpillSize)
      case _ => Nil
    }
    (Rows +: Time +: particular).map(definition => definition.key -> definition.create(sc)).toMap +
      (Rescued -> SQLMetrics.createMetric(sc, "number of rescued tasks"))
  }

  /** A write's output rows are pieces of files. As its row count, it shows the rows written. */
  def ofWrite(metrics: Map[String, SQLMetric]): Map[String, SQLMetric] =
    metrics - Rows.sidecarName + ("written_rows" -> metrics(Rows.sidecarName))

  /** A stream's `numInputRows` includes deleted rows, which Spark drops only above the scan. */
  def ofStream(metrics: Map[String, SQLMetric]): Map[String, SQLMetric] =
    metrics.transform((name, own) => if (name == "deleted_rows") metrics(Rows.sidecarName) else own)

  def bySidecarName(metrics: Map[String, SQLMetric]): Map[String, SQLMetric] =
    All.flatMap(definition => metrics.get(definition.key).map(definition.sidecarName -> _)).toMap
}
