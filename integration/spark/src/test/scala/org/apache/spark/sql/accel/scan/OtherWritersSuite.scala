package org.apache.spark.sql.accel.scan

import java.io.File

import scala.collection.compat._
import scala.sys.process._

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan, SparkVersion}
import org.apache.spark.sql.execution.FileSourceScanExec

/** Files that Spark did not write give Spark's rows, or its refusal. */
class OtherWritersSuite extends ScanSuite {
  import OtherWritersSuite._

  /** The files have ancient dates, on which Spark 3.5 fails by default. */
  private def corrected(body: => Any): Unit =
    withConf("spark.sql.parquet.datetimeRebaseModeInRead" -> "CORRECTED")(body)

  test("the parquet-testing corpus") {
    val files = parquetFiles(Corpus)
    assume(files.nonEmpty, "the corpus is absent")
    val by = readAll(files)
    assert(100 * by(Sidecar).size >= 95 * (by(Sidecar).size + by(Spark).size), by(Spark))
  }

  test("a logical type that Spark's Parquet library may lack, in a column that is not read") {
    val file = new File(Corpus, "float16_nonzeros_and_nans.parquet")
    assume(file.exists, "the corpus is absent")
    checkDecodedIf(SparkVersion.since("4.0"))(spark.read.schema("id BIGINT").parquet(file.getPath))
  }

  test("pyarrow and DuckDB, under their options")(corrected {
    val python = new File("../../.venv/bin/python")
    assume(python.exists, "make venv has not been run")
    val folder = tempPath()
    assert(Seq(python.getPath, "../tests/other_writers.py", folder).! == 0)
    val files = parquetFiles(folder)
    val by = readAll(files)
    // Spark 4.3 can read BYTE_STREAM_SPLIT, so there the sidecar hands those files to Spark's
    // reader.
    val (learnt, refused) = files
      .map(_.getName)
      .filter(_.startsWith("refused"))
      .partition(name => SparkVersion.since("4.3") && name.contains("streams"))
    assert(by(Sidecar).nonEmpty && by(Spark) == learnt && by(Neither) == refused)
    // A filter brings in each writer's statistics, indexes, dictionaries and Bloom filters.
    val sameColumns = files.filter(_.getName.startsWith("same")).map(_.getPath)
    val all = spark.read.parquet(sameColumns: _*)
    for (filter <- Filters) checkDecoded(all.where(filter))
    // These writers leave NaN out of their statistics, so Spark finds it only if it ignores them.
    def large = all.where("ratio > 1e9").select("id").collect().toSeq
    val expected = withConf("spark.sql.parquet.filterPushdown" -> "false")(onSpark(large))
    assert(expected.nonEmpty && large == expected)
  })

  /** The names of the files, by who reads them. */
  private def readAll(files: Seq[File]): Map[String, Seq[String]] = {
    val by = withConf("spark.sql.codegen.factoryMode" -> "NO_CODEGEN") {
      files.groupMap(file => withClue(file.getName + ": ")(read(file)))(_.getName)
    }
    for ((reader, names) <- by) {
      info(
        s"$reader: ${names.size}" + (if (reader == Sidecar) "" else names.mkString(" (", " ", ")")))
    }
    by.withDefaultValue(Nil)
  }

  private def read(file: File): String =
    attempt(spark.read.parquet(file.getPath)).fold(
      _ => Neither,
      source => {
        val expected = attempt(onSpark(source.select("*").collect().toSeq))
        val frame = source.select("*")
        val actual = attempt(frame.collect().toSeq)
        assert(actual.left.toOption == expected.left.toOption)
        for (spark <- expected; accel <- actual) {
          assert(Answers.difference(spark, accel, ordered = true, approximate = false).isEmpty)
        }
        val plan = new ExecutedPlan(frame.queryExecution.executedPlan)
        if (expected.isLeft) Neither
        else if (plan.native[FileSourceScanExec].isEmpty || total(plan, "hostSplits") > 0) Spark
        else Sidecar
      }
    )

  /** A result, or an error condition. */
  private def attempt[T](body: => T): Either[String, T] =
    try Right(body)
    catch { case e: SparkThrowable => Left(Errors.condition(e)) }
}

private object OtherWritersSuite {
  val Corpus = "../../../shared/corpora/parquet-testing"

  val Sidecar = "decoded natively"
  val Spark = "left to Spark's reader"
  val Neither = "refused by Spark"

  val Filters = Seq(
    "id IN (7, 301) OR id IS NULL",
    "text = 'é 77' AND nested.n = 77",
    "wide > 590 AND unsigned > 4000000000")
}
