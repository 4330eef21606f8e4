package org.apache.spark.sql.accel.scan

import java.io.File

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.ParquetLibrary
import org.apache.spark.sql.accel.testing.{AccelSuite, Answers, ExecutedPlan, SparkVersion}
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

  /**
   * Checks that Accel fails to read a file as Spark does. Since Spark 4.0, the condition is
   * FAILED_READ_FILE with this subclass. Spark 3.5 has various errors, and some have no condition.
   */
  protected def checkUnreadable(subclass: String)(query: => DataFrame): Unit =
    if (SparkVersion.since("4.0")) checkFails(s"FAILED_READ_FILE.$subclass")(query)
    else checkFails(onSpark(Answers.conditionOf(query)).getOrElse(fail("Spark reads it")))(query)

  /** Checks that Accel gives Spark's error, or else its rows, which it decodes if `decoded`. */
  protected def checkDecodedIf(decoded: Boolean)(query: => DataFrame): Unit =
    if (decoded) checkDecoded(query) else checkSameOutcome(query)

  /** Settings by which parquet-mr ends a row group after `count` rows. */
  protected def groupsOf(count: Int): Seq[(String, String)] =
    if (ParquetLibrary.limitsRowsOfGroups) Seq("parquet.block.row.count.limit" -> count.toString)
    else {
      // Any group is then too large when the writer first checks its size.
      val checks = Seq("min", "max").map(end => s"parquet.page.size.row.check.$end" -> s"$count")
      checks :+ ("parquet.block.size" -> "1")
    }

  /** Checks that Accel gives Spark's error, or else its rows. */
  protected def checkSameOutcome(query: => DataFrame): Unit =
    onSpark(Answers.conditionOf(query)) match {
      case Some(condition) => checkFails(condition)(query)
      case None => checkNative(query)
    }

  protected def parquetFiles(folder: String): Seq[File] =
    Option(new File(folder).listFiles()).toSeq.flatten.filter(_.getName.endsWith(".parquet")).sorted
}
