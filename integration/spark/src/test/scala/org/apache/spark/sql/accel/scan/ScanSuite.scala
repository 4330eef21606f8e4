package org.apache.spark.sql.accel.scan

import java.io.File

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{AccelSuite, Answers, ExecutedPlan}
import org.apache.spark.sql.execution.FileSourceScanExec

/** The base of the suites that test the native Parquet scan. */
abstract class ScanSuite extends AccelSuite {

  protected def sql(text: String): DataFrame = spark.sql(text)

  /** `count` rows in one partition, with columns computed from `id`. */
  protected def rows(count: Long, columns: String*): DataFrame =
    spark.range(0, count, 1, 1).selectExpr(columns: _*)

  protected def onSpark[T](body: => T): T = withConf(AccelConf.Enabled.key -> "false")(body)

  /** A metric, summed over the native scans. */
  protected def total(plan: ExecutedPlan, metric: String): Long =
    plan.native[FileSourceScanExec].map(_.metrics(metric).value).sum

  /** Checks that Accel gives Spark's answer, and that the sidecar decoded every split. */
  protected def checkDecoded(query: => DataFrame): ExecutedPlan = {
    val plan = checkNative(query)
    assert(total(plan, "hostSplits") == 0, plan)
    plan
  }

  protected def checkFails(condition: String)(query: => DataFrame): Unit =
    Answers.compareErrors(spark, condition)(query).assertNativeSoFar()

  /** Checks that Accel gives Spark's error, or else its rows. */
  protected def checkSameOutcome(query: => DataFrame): Unit =
    onSpark(Answers.conditionOf(query)) match {
      case Some(condition) => checkFails(condition)(query)
      case None => checkNative(query)
    }

  protected def parquetFiles(folder: String): Seq[File] =
    Option(new File(folder).listFiles()).toSeq.flatten.filter(_.getName.endsWith(".parquet")).sorted
}
