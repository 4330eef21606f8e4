package org.apache.spark.sql.accel.runtime

import java.io.File

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.executor.TaskMetrics
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.functions.{col, lit, udf}
import org.apache.spark.util.JsonProtocol

/** What native work adds to the metrics of Spark's tasks. */
class TaskTotalsSuite extends AccelSuite {
  private val Rows = 100000L
  private lazy val path = table("events", spark.range(0, Rows, 1, 2).selectExpr("id", "hash(id) h"))

  private def bytesIn(folder: String) =
    new File(folder).listFiles().filter(_.getName.endsWith(".parquet")).map(_.length).sum

  /** The metrics of the tasks of `body`, as the history server would read them from the log. */
  private def logged(body: => Unit): (TaskMetrics => Long) => Long = {
    val tasks = mutable.Buffer.empty[TaskMetrics]
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit = {
        val replayed = JsonProtocol.sparkEventFromJson(JsonProtocol.sparkEventToJsonString(end))
        tasks += replayed.asInstanceOf[SparkListenerTaskEnd].taskMetrics
      }
    }
    val sc = spark.sparkContext
    sc.listenerBus.waitUntilEmpty()
    sc.addSparkListener(listener)
    try {
      body
      sc.listenerBus.waitUntilEmpty()
    } finally sc.removeSparkListener(listener)
    metric => tasks.map(metric).sum
  }

  test("input and shuffle totals are right") {
    val frame = spark.read.parquet(path).repartition(col("h"))
    val total = logged(frame.collect())
    assert(frame.queryExecution.executedPlan.toString.contains("AccelScan"))
    assert(total(_.inputMetrics.recordsRead) == Rows)
    val read = total(_.inputMetrics.bytesRead)
    assert(read >= bytesIn(path) * 0.9 && read <= bytesIn(path) * 1.2)
    assert(total(_.shuffleWriteMetrics.recordsWritten) == Rows)
    assert(total(_.shuffleReadMetrics.recordsRead) == Rows)
    assert(total(_.shuffleReadMetrics.totalBytesRead) == total(_.shuffleWriteMetrics.bytesWritten))
  }

  test("a split that Spark reads for the sidecar is counted once") {
    val mixed = tempPath()
    withConf("spark.accel.enabled" -> "false") {
      def rows(count: Long, year: String) =
        spark.range(0, count, 1, 1).select(col("id"), lit(s"$year-01-01").cast("timestamp") as "t")
      // The larger file comes first, and only Spark can rebase its timestamps.
      withConf("spark.sql.parquet.int96RebaseModeInWrite" -> "LEGACY") {
        rows(2 * Rows, "1500").write.parquet(mixed)
      }
      rows(Rows, "2020").write.mode("append").parquet(mixed)
    }
    // Spark does not count what its own vectored reads fetch.
    withConf(
      "spark.sql.files.minPartitionNum" -> "1",
      "parquet.hadoop.vectored.io.enabled" -> "false") {
      val frame = spark.read.parquet(mixed).selectExpr("max(t)", "max(id)")
      val total = logged(frame.collect())
      assert(total(_.inputMetrics.recordsRead) == 3 * Rows)
      assert(total(_.inputMetrics.bytesRead) >= bytesIn(mixed) * 0.9)
    }
  }

  test("a task that writes a shuffle reports while it runs") {
    val seen = udf { (id: Long) =>
      if (id == 0) Thread.sleep(1100)
      TaskContext.get().taskMetrics().inputMetrics.recordsRead > 0
    }
    val frame = spark.range(0, Rows, 1, 1).select(seen(col("id")) as "seen").repartition(2)
    assert(frame.distinct().collect().map(_.getBoolean(0)).toSet == Set(false, true))
  }
}
