package org.apache.spark.sql.accel.testing

import java.io.File
import java.util.concurrent.ConcurrentLinkedQueue

import scala.jdk.CollectionConverters._

import org.apache.commons.io.FileUtils

import org.apache.spark.scheduler.{SparkListener, SparkListenerEvent}
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Streaming.IncrementalExecution
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd
import org.apache.spark.sql.streaming.{DataStreamWriter, StreamingQueryProgress, Trigger}

/** Runs a stream of files in three instalments, each of which resumes from the checkpoint. */
trait Streaming extends AccelSuite {

  /** @param plans those of the micro-batches that ran with Accel on */
  protected final class Run(val progress: Seq[Any], val plans: Seq[ExecutedPlan])

  /** Each instalment is ten minutes after the last. One row in 50 is an hour late. */
  private def events(instalment: Int): DataFrame =
    spark
      .range(instalment * 600L, instalment * 600L + 600, 1, 1)
      .selectExpr(
        "id",
        "if(id % 97 = 0, null, int(id * 7 % 11)) AS k",
        "if(id % 13 = 0, '', concat('name ', id % 5)) AS name",
        "cast(id / 8 AS decimal(10, 3)) AS amount",
        "timestamp_seconds(1700000000 + id - if(id % 50 = 0, 3600, 0)) AS time"
      )

  private val instalments = scala.collection.mutable.Map.empty[String, Seq[File]]

  private def filesOf(format: String): Seq[File] = instalments.getOrElseUpdate(
    format,
    (0 until 3).map { i =>
      val folder = tempPath()
      withConf(AccelConf.Enabled.key -> "false")(events(i).write.format(format).save(folder))
      new File(folder).listFiles().filter(_.getName.startsWith("part-")).head
    }
  )

  /** @param enabled whether Accel is on, for each instalment */
  protected def stream(enabled: Seq[Boolean], format: String = "parquet")(
      query: DataFrame => DataStreamWriter[Row]): Run = {
    val (source, checkpoint) = (new File(tempPath()), tempPath())
    val plans = new ConcurrentLinkedQueue[ExecutedPlan]
    val listener = new SparkListener {
      override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
        case end: SparkListenerSQLExecutionEnd if end.qe.isInstanceOf[IncrementalExecution] =>
          if (end.qe.sparkSession.sessionState.conf.getConf(AccelConf.Enabled))
            plans.add(new ExecutedPlan(end.qe.executedPlan))
        case _ =>
      }
    }
    spark.sparkContext.addSparkListener(listener)
    try {
      val progress = filesOf(format).zip(enabled).flatMap { case (file, isOn) =>
        FileUtils.copyFileToDirectory(file, source)
        withConf(AccelConf.Enabled.key -> isOn.toString) {
          val rows = spark.readStream.schema(events(0).schema).format(format).load(source.getPath)
          val writer = query(rows).option("checkpointLocation", checkpoint)
          val running = writer.trigger(Trigger.AvailableNow()).start()
          running.awaitTermination()
          running.recentProgress.map(summary)
        }
      }
      spark.sparkContext.listenerBus.waitUntilEmpty()
      new Run(progress, plans.asScala.toSeq)
    } finally spark.sparkContext.removeSparkListener(listener)
  }

  /** All of a report but its ids and its timings. The mean event time may differ by rounding. */
  private def summary(report: StreamingQueryProgress): Any = (
    report.batchId,
    report.sources.map(_.numInputRows).toSeq,
    report.sink.numOutputRows,
    report.eventTime.asScala.toMap.map {
      case ("avg", time) => "avg" -> time.take(19)
      case other => other
    },
    report.observedMetrics.asScala.toMap,
    report.stateOperators.toSeq.map { state =>
      Seq(state.numRowsTotal, state.numRowsUpdated, state.numRowsRemoved)
    }
  )
}
