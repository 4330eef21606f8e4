package org.apache.spark.sql.accel.sql

import java.io.File
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.nio.file.Files

import scala.jdk.CollectionConverters._

import org.apache.commons.io.FileUtils

import org.apache.spark.sql.{DataFrame, DataFrameWriter, Row}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{ExecutedPlan, TestApplication, Writing}
import org.apache.spark.sql.functions.{col, struct, to_csv}

/**
 * CSV, JSON and text files have the same names and bytes as Spark's. The environment variable
 * ACCEL_TEST_TEXT_SEEDS raises the number of random writes.
 */
class TextWriteSuite extends Writing {
  private val Seeds = 0L until sys.env.getOrElse("ACCEL_TEST_TEXT_SEEDS", "10").toLong

  private lazy val rows: DataFrame = {
    for ((key, value) <- TestApplication.ModernCalendar) spark.conf.set(key, value)
    table("awkward", new RandomText(0).rows(spark, 600).coalesce(2))
    spark.table("awkward")
  }

  /** The name and the bytes of each file, its checksum file among them. */
  private def contents(folder: String): Seq[(String, String)] = {
    val files = FileUtils.listFiles(new File(folder), null, true).asScala.toSeq
    files
      .map(file => label(folder, file) -> new String(Files.readAllBytes(file.toPath), ISO_8859_1))
      .sorted
  }

  private def compare(write: => DataFrameWriter[Row]): Seq[ExecutedPlan] = {
    val (expected, actual) = (tempPath(), tempPath())
    val sparks = onSpark(writesOf(write.save(expected)))
    val accels = writesOf(write.save(actual))
    assert(listing(actual) == listing(expected))
    for (((name, want), (_, got)) <- contents(expected).zip(contents(actual)).reverse
      if got != want) {
      val from = want.zip(got).takeWhile(pair => pair._1 == pair._2).size - 60
      assert(got.slice(from, from + 120) == want.slice(from, from + 120), name)
    }
    assert(accels.map(counts) == sparks.map(counts))
    accels
  }

  private def check(write: => DataFrameWriter[Row]): Unit = {
    val plans = compare(write)
    assertWrittenNatively(plans)
    assert(plans.forall(_.hostCalls.isEmpty))
  }

  for (format <- Seq("csv", "json")) test(s"random $format writes") {
    for (seed <- Seeds) {
      val random = new RandomText(seed * 7919 + 1)
      val isCsv = format == "csv"
      val columns = random.some(if (isCsv) random.Flat else random.Flat ++ random.Nested)
      val options = random.fileOptions ++ (if (isCsv) random.csvOptions else random.jsonOptions)
      val partitions = random.oneOf(Nil, Nil, Seq("p"))
      withClue(s"seed $seed, $columns, $partitions, $options: ") {
        val selected = rows.select((columns ++ partitions).map(col): _*)
        check(selected.write.format(format).options(options).partitionBy(partitions: _*))
      }
    }
  }

  test("to_csv with random options") {
    for (seed <- Seeds.take(Seeds.size / 3); legacy = seed % 3 == 1) {
      val random = new RandomText(seed * 104729 + 2)
      val calls = Seq.fill(20) {
        val fields = (random.some(random.Flat) ++ Seq("t", "s")).distinct
        to_csv(struct(random.oneOf(fields, fields.reverse).map(col): _*), random.csvOptions.asJava)
      }
      withConf("spark.sql.legacy.nullValueWrittenAsQuotedEmptyStringCsv" -> legacy.toString) {
        withClue(s"seed $seed: ")(checkNative(rows.select(calls: _*), ordered = true))
      }
    }
  }

  test("files of many pieces, very long lines, no lines and no rows") {
    val many =
      spark.range(0, 60000, 1, 1).selectExpr("id", "repeat('x', if(id = 7, 900000, 9)) AS s")
    check(many.write.format("csv").option("compression", "gzip"))
    check(many.write.format("json").option("maxRecordsPerFile", 25000))
    check(
      many.selectExpr("if(id < 0, s, null)").write.format("csv").option("maxRecordsPerFile", 25000))
    check(rows.where("n % 2 = 2").select("s", "n").write.format("csv").option("header", true))
    val path = tempPath()
    assertWrittenNatively(writesOf(many.write.option("compression", "snappy").json(path)))
    assert(
      onSpark(spark.read.schema(many.schema).json(path).collect().toSeq == many.collect().toSeq))
  }

  test("plain text") {
    check(rows.select("raw", "p").write.format("text").partitionBy("p"))
    check(rows.select("s").write.format("text").option("lineSep", "\r\n"))
  }

  test("a rescued write has Spark's bytes too") {
    withConf(AccelConf.Rescue.key -> "true", AccelConf.InjectedFault.key -> "ERROR,1") {
      val plans = compare(rows.select("s", "n").write.format("csv").option("header", true))
      assert(plans.flatMap(_.nodes).flatMap(_.metrics.get("rescuedTasks")).exists(_.value > 0))
    }
  }

  test("Spark writes what the engine cannot, and says why") {
    def fallsBack(format: String, reason: String, options: (String, String)*): Unit = {
      val plans = compare(rows.select("s", "day").write.format(format).options(options.toMap))
      assert(
        plans.flatMap(_.reasons).exists(r => r.startsWith("WriteFiles") && r.contains(reason)),
        plans.map(_.reasons))
    }
    fallsBack("csv", "does not know the option colour", "colour" -> "red")
    fallsBack("csv", "the encoding ISO-8859-1", "encoding" -> "ISO-8859-1")
    fallsBack("csv", "is not ASCII", "quote" -> "§")
    fallsBack("csv", "which Accel does not implement", "dateFormat" -> "G yyyy")
    fallsBack("json", "the locale", "locale" -> "de", "dateFormat" -> "MMMM")
    fallsBack("json", "pretty", "pretty" -> "true")
  }
}
