package org.apache.spark.sql.accel.scan.text

import java.io.File

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Random, Success, Try}

import org.apache.commons.io.FileUtils
import org.apache.commons.lang3.exception.ExceptionUtils

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.functions.{col, from_csv}
import org.apache.spark.sql.types.{StringType, StructType}

/**
 * Reads random CSV and JSON files under random options, with Accel off and on. A round has one seed
 * and ten files. ACCEL_TEST_TEXT_ROUNDS=FIRST-LAST chooses the seeds. The files of a round that
 * differs are kept under the temporary folder.
 */
class TextFuzzSuite extends TextSuite {
  private val FilesPerRound = 10
  private val seeds = sys.env.getOrElse("ACCEL_TEST_TEXT_ROUNDS", "1-50").split('-').map(_.toInt)
  private val counts = mutable.Map.empty[String, Long].withDefaultValue(0L)

  override protected def applicationSettings: Map[String, String] = Map("spark.log.level" -> "OFF")

  private def eachSeed(step: Int)(round: RandomValues => Option[String]): Unit = {
    val differences = (seeds.head to seeds.last by step).flatMap { seed =>
      val random = new Random(new Random(seed).nextLong())
      val oddness = Seq(0, 0.002, 0.02, 0.1)(random.nextInt(4))
      round(new RandomValues(random, oddness)).map(what => s"Seed $seed: $what")
    }
    assert(differences.isEmpty, differences.mkString("\n", "\n", ""))
  }

  test("random files give Spark's rows, errors and inferred schemas") {
    eachSeed(1) { values =>
      val table = if (values.chance(0.6)) new RandomCsv(values) else new RandomJson(values)
      val folder = newFolder()
      (1 to FilesPerRound).foreach(table.write(folder, _))
      val split = if (values.chance(0.3)) values.pick(97, 512, 2000) else 1 << 27
      val policy = values.pick("CORRECTED", "CORRECTED", "CORRECTED", "EXCEPTION")
      val difference = withConf("spark.sql.legacy.timeParserPolicy" -> policy)(inSplitsOf(split) {
        compareRows(values, table, folder).orElse {
          if (values.chance(0.3)) compareSchemas(table, folder) else None
        }
      })
      difference.map { what =>
        val kept = new File(FileUtils.getTempDirectory, s"accel-text-${System.nanoTime}")
        FileUtils.copyDirectory(folder, kept)
        s"$what\n  ${table.options}, ${table.schema.toDDL}, $policy, splits of $split, in $kept"
      }
    }
    info(counts.toSeq.sorted.map { case (name, count) => s"$name: $count" }.mkString(", "))
    assert(counts("native scans") > counts("scans") * 0.7)
    assert(counts("clean records parsed by Spark") < counts("clean rows") * 0.01)
  }

  test("from_csv gives Spark's structs") {
    eachSeed(5) { values =>
      val csv = new RandomCsv(values)
      val lines = Seq.fill(300)(Row(if (values.chance(0.02)) null else values.damaged(csv.record)))
      val view = table("lines", spark.createDataFrame(lines.asJava, StructType.fromDDL("l STRING")))
      val options = csv.options -- Seq("mode", "multiLine", "unescapedQuoteHandling")
      val (schema, wanted) = (withCorruptColumn(values, csv.schema), values.pick("s", "s.c0"))
      def query = spark.read.parquet(view).select(from_csv(col("l"), schema, options).as("s"))
      compare(query.select(wanted))(_.assertNative()).map(what => s"$what\n  $options")
    }
  }

  private def withCorruptColumn(values: RandomValues, schema: StructType): StructType =
    if (values.chance(0.4)) schema.add("_corrupt_record", StringType) else schema

  private def compareRows(values: RandomValues, table: RandomFiles, folder: File) = {
    val schema = withCorruptColumn(values, table.schema)
    val columns = schema.fieldNames.toSeq.filter(_ => values.chance(0.6))
    val wanted = values.pick(schema.fieldNames.toSeq, columns, columns, Nil)
    val condition = values.pick("true", "true", "c0 IS NULL", "c0 IS NOT NULL", "hash(c0) > 0")
    def query = {
      val rows = spark.read.format(table.format).options(table.options).schema(schema)
      rows.load(folder.getPath).where(condition).select(wanted.map(col): _*)
    }
    counts("scans") += 1
    compare(query) { plan =>
      counts("native scans") += plan.native[FileSourceScanExec].size
      // These options make a clean file malformed, since the generator cannot write under them.
      val isClean = values.oddness == 0 && !table.options.contains("maxColumns") &&
        !table.options.contains("maxCharsPerColumn") && !table.options.contains("emptyValue") &&
        !table.options.values.exists(_.isEmpty)
      val kind = if (isClean) "clean" else "other"
      counts(s"$kind rows") += total(plan, "scannedRows")
      counts(s"$kind records parsed by Spark") += total(plan, "hostRecords")
      counts(s"$kind splits read by Spark") += total(plan, "hostSplits")
    }.map(what => s"$what\n  SELECT ${wanted.mkString(", ")} WHERE $condition")
  }

  private def compareSchemas(table: RandomFiles, folder: File): Option[String] = {
    val reader = spark.read.format(table.format).options(table.options).option("inferSchema", true)
    def schema = Try(reader.load(folder.getPath).schema.toDDL).fold(describe, identity)
    // If two tasks failed, either error might come first.
    val tasks = if (table.options.get("mode").contains("FAILFAST")) "1" else "2"
    val (expected, actual) =
      withConf("spark.sql.files.maxPartitionNum" -> tasks)((onSpark(schema), schema))
    counts("inferred schemas") += 1
    Some(s"Spark infers $expected\n  but Accel $actual").filter(_ => expected != actual)
  }

  /** Runs one task at a time, so that the first failure is always the same. */
  private def run(query: DataFrame): Try[(Seq[Row], ExecutedPlan)] =
    Try(
      (
        query.toLocalIterator().asScala.toVector,
        new ExecutedPlan(query.queryExecution.executedPlan)))

  private def compare(query: => DataFrame)(observe: ExecutedPlan => Unit): Option[String] =
    (onSpark(Try(query).flatMap(run)), Try(query).flatMap(run)) match {
      case (Success((expected, _)), Success((actual, plan))) =>
        observe(plan)
        Answers.difference(expected, actual, ordered = true, approximate = false)
      case (Failure(expected), Failure(actual)) if describe(expected) == describe(actual) =>
        counts("errors") += 1
        None
      case (expected, actual) =>
        def show(result: Try[_]) = result.fold(describe, _ => "rows")
        Some(s"Spark gives ${show(expected)}\n  but Accel ${show(actual)}")
    }

  /** The classes of an error and its causes, with the condition at the start of each message. */
  private def describe(error: Throwable): String =
    ExceptionUtils
      .getThrowables(error)
      .map(e => e.getClass.getSimpleName + "^\\[.*?]".r.findFirstIn(s"${e.getMessage}").mkString)
      .mkString(" < ")
}
