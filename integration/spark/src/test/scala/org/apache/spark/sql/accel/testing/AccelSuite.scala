package org.apache.spark.sql.accel.testing

import java.io.File
import java.util.UUID

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.SparkJobInfo
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.util.Utils

/** A suite that runs queries in a real Spark with the plugin. */
abstract class AccelSuite extends AnyFunSuite {

  /**
   * Settings of the Spark application. Suites with equal settings share one, to save its startup.
   */
  protected def applicationSettings: Map[String, String] = Map.empty

  /** This suite's own session, with its own settings and views. */
  protected lazy val spark: SparkSession = TestApplication(applicationSettings).newSession()

  protected def withConf[T](settings: (String, String)*)(body: => T): T =
    Answers.withConf(spark, settings: _*)(body)

  /** Checks that Accel gives Spark's answer, and returns the plan that it ran. */
  protected def checkAnswer(query: => DataFrame, ordered: Boolean = false): ExecutedPlan =
    Answers.compare(spark, ordered)(query)

  /** Checks that Accel gives Spark's answer with nothing left to Spark. */
  protected def checkNative(query: => DataFrame, ordered: Boolean = false): ExecutedPlan = {
    val plan = checkAnswer(query, ordered)
    plan.assertNative()
    plan
  }

  /** The jobs that `action` runs. */
  protected def jobsOf(action: => Any): Seq[SparkJobInfo] = {
    val (sc, group) = (spark.sparkContext, UUID.randomUUID().toString)
    sc.setJobGroup(group, "")
    try action
    finally sc.clearJobGroup()
    sc.listenerBus.waitUntilEmpty()
    sc.statusTracker.getJobIdsForGroup(group).toSeq.flatMap(sc.statusTracker.getJobInfo(_))
  }

  /** The number of tasks in the largest stage that `action` runs. */
  protected def mostTasks(action: => Any): Int = {
    val stages = jobsOf(action).flatMap(_.stageIds)
    stages.flatMap(spark.sparkContext.statusTracker.getStageInfo(_)).map(_.numTasks).max
  }

  /** A path at which nothing exists yet. It is deleted when the JVM exits. */
  protected def tempPath(): String = new File(Utils.createTempDir(), "data").getPath

  /** Has Spark write `rows` as Parquet, and offers the files as a view. Returns their folder. */
  protected def table(name: String, rows: DataFrame, partitionBy: String*): String = {
    val path = tempPath()
    withConf("spark.accel.enabled" -> "false")(
      rows.write.partitionBy(partitionBy: _*).parquet(path))
    spark.read.parquet(path).createOrReplaceTempView(name)
    path
  }
}

/** The one Spark application of this JVM. Asking for other settings replaces it. */
object TestApplication {
  private var current = Option.empty[(Map[String, String], SparkSession)]

  /** Spark 4's defaults. Spark 3.5 by default refuses to write or read dates before 1582. */
  val ModernCalendar: Map[String, String] =
    (for (value <- Seq("datetime", "int96"); use <- Seq("Read", "Write"))
      yield s"spark.sql.parquet.${value}RebaseModeIn$use" -> "CORRECTED").toMap

  private def defaults = Map(
    "spark.master" -> "local[2]",
    "spark.plugins" -> "io.accel.spark.AccelPlugin",
    // No test of a native feature may pass because Spark took the work over.
    "spark.accel.rescue" -> "false",
    "spark.driver.host" -> "127.0.0.1",
    "spark.ui.enabled" -> "false",
    "spark.log.level" -> "WARN",
    "spark.sql.shuffle.partitions" -> "3",
    "spark.sql.ansi.enabled" -> "true",
    "spark.sql.session.timeZone" -> "UTC",
    "spark.sql.datetime.java8API.enabled" -> "true",
    "spark.sql.warehouse.dir" -> Utils.createTempDir().getPath
  )

  def apply(settings: Map[String, String]): SparkSession = synchronized {
    val running = current.filter { case (s, spark) =>
      s == settings && !spark.sparkContext.isStopped
    }
    if (running.isEmpty) {
      stop()
      current = Some(settings -> SparkSession.builder().config(defaults ++ settings).getOrCreate())
    }
    current.get._2
  }

  def stop(): Unit = synchronized {
    current.foreach(_._2.stop())
    current = None
    SparkSession.clearActiveSession()
    SparkSession.clearDefaultSession()
  }
}
