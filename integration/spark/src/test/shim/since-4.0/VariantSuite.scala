package org.apache.spark.sql.accel.sql

import java.io.ByteArrayOutputStream

import scala.util.Random

import org.apache.commons.lang3.exception.ExceptionUtils

import org.apache.spark.sql.{DataFrame, Encoders, Row}
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.testing.{ExecutedPlan, SparkVersion, Writing}
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.functions.{count, expr, first}
import org.apache.spark.unsafe.types.VariantVal

/**
 * Compares VARIANT values with Spark's byte for byte, on random documents and paths. For a longer
 * run, set ACCEL_VARIANT_SEEDS to a number of seeds.
 */
class VariantSuite extends Writing {
  private val Seeds = sys.env.get("ACCEL_VARIANT_SEEDS").fold(4)(_.toInt)

  private val Types =
    ("string string variant bigint int tinyint double float boolean date binary " +
      "decimal(9,2) decimal(38,10) timestamp timestamp_ntz array<string> array<variant> " +
      "array<decimal(12,3)> map<string,string> map<string,variant> map<string,array<int>> " +
      "struct<a:int,b:variant,id:struct<a:string>>").split(' ').toSeq

  private val Pushes = "spark.sql.variant.pushVariantIntoScan"
  private val Shreds = "spark.sql.variant.writeShredding.enabled"

  /** Spark 4.3 infers other schemas, so it writes shredded files itself. */
  private val writesShredded = !SparkVersion.since("4.3")

  /** Offers the documents as the view `docs`, in one file. */
  private def documents(all: Seq[String]): Unit = table(
    "docs",
    spark
      .createDataset(all)(Encoders.STRING)
      .coalesce(1)
      .selectExpr("monotonically_increasing_id() AS k", "value AS json"))

  private def parsed = spark.sql("SELECT k, parse_json(json) AS v FROM docs")

  private def exact(value: Any): Any = value match {
    case v: VariantVal => (v.toString, exact(v.getValue), exact(v.getMetadata))
    case bytes: Array[Byte] => BigInt(1.toByte +: bytes).toString(16)
    case row: Row => row.toSeq.map(exact)
    case map: collection.Map[_, _] => map.map { case (key, item) => key -> exact(item) }
    case items: collection.Seq[_] => items.map(exact)
    case other => String.valueOf(other)
  }

  /** Checks that a query with a column `k` is native, and gives the same bytes as on Spark. */
  private def checkBytes(query: => DataFrame): ExecutedPlan = {
    def rows(frame: DataFrame) = frame.collect().toSeq.sortBy(_.getAs[Long]("k"))
    val frame = query
    val (expected, actual) = (onSpark(rows(query)), rows(frame))
    assert(actual.size == expected.size)
    for ((want, got) <- expected.zip(actual); i <- 0 until want.size) {
      if (exact(got(i)) != exact(want(i))) {
        fail(s"${frame.columns(i)} of row ${want(0)}: ${exact(got(i))}, not ${exact(want(i))}")
      }
    }
    val plan = new ExecutedPlan(frame.queryExecution.executedPlan)
    plan.assertNative()
    plan
  }

  private def handedOver(plan: ExecutedPlan): Long =
    plan.all[AccelExec].flatMap(_.metrics.get("hostSplits")).map(_.value).sum

  private def firsts(columns: Seq[String]) = columns.slice(1, 5).map(c => first(expr(c)))

  private def stored(path: String) = spark.read.parquet(path)

  for (seed <- 1 to Seeds) test(s"random documents and paths, seed $seed") {
    val json = new RandomJson(new Random(seed))
    // The schema of a file is inferred from its first 4,096 rows.
    documents(Seq.fill(if (seed % 4 == 0) 4500 else 400)(json.document()) :+ null)
    def extractions = "k" +: Seq.fill(12) {
      val path = json.path().replace("'", "\\'")
      s"try_variant_get(v, '$path', '${json.pick(Types: _*)}')"
    }
    val (some, others) = (extractions, extractions)
    withConf(
      "spark.sql.session.timeZone" -> json.pick("UTC", "America/Los_Angeles"),
      "spark.sql.variant.shredding.maxSchemaWidth" -> json.pick("300", "300", "12"),
      "spark.sql.variant.shredding.maxSchemaDepth" -> json.pick("50", "50", "2"),
      Shreds -> (seed % 4 != 3 && writesShredded).toString
    ) {
      checkBytes(parsed.selectExpr(some :+ "v" :+ "to_json(v)": _*))
      checkBytes(parsed.selectExpr("k", "v").repartition(3))
      checkBytes(spark.sql("SELECT k, e.* FROM docs, LATERAL variant_explode(parse_json(json)) e"))
      val (sparks, accels, _) = checkWrite(parsed.write.parquet(_))
      val read = Seq(sparks, accels).map(path => onSpark(stored(path).collect().toSeq.map(exact)))
      assert(read.head == read.last)
      val plans = Seq(
        checkBytes(stored(sparks).selectExpr(some: _*)),
        checkBytes(stored(accels).selectExpr(others: _*)),
        checkBytes(stored(sparks)),
        // Spark pushes no path into the scan from an aggregate.
        checkBytes(stored(sparks).groupBy("k").agg(count("k"), firsts(some): _*)),
        withConf(Pushes -> "false")(checkBytes(stored(sparks).selectExpr(others.take(3): _*))),
        withConf(Pushes -> "false")(checkBytes(stored(accels)))
      )
      assert(plans.map(handedOver).sum == 0)
    }
  }

  test("files have Spark's schemas: by partition, in structs and arrays, and for every type") {
    assume(writesShredded)
    documents(Seq.tabulate(9000)(i => s"""{"n": $i, "p${i % 3}": [${i % 7}.5, null]}"""))
    val typed = Seq("k > 9", "k / 3", "CAST(k AS FLOAT)", "timestamp_seconds(k)", "NULL") ++
      Seq(
        "CAST(json AS BINARY)",
        "date_from_unix_date(CAST(k AS INT))",
        "TIMESTAMP_NTZ'2020-01-01'")
    val rows = spark
      .sql("SELECT k, json, parse_json(json) AS v FROM docs")
      .selectExpr(
        Seq(
          "k",
          "k % 3 AS p",
          "IF(k % 5 = 0, NULL, struct(k, struct(v) AS t)) AS s",
          "array(v) AS a") ++
          typed.zipWithIndex.map { case (value, i) => s"CAST($value AS VARIANT) AS v$i" }: _*)
    val (_, accels, _) = checkWrite { path =>
      rows.select("*").write.partitionBy("p").option("maxRecordsPerFile", 2000).parquet(path)
    }
    assert(handedOver(checkBytes(stored(accels))) == 0)
  }

  test("the rows that were held back may fill several row groups") {
    assume(writesShredded)
    documents(Seq.tabulate(6000)(i => s"""{"n": $i, "text": "${"x" * (i % 400)}"}"""))
    val (_, accels, _) = checkWrite(parsed.write.option("parquet.block.size", 65536).parquet(_))
    assert(withReader(dataFiles(accels).head)(_.getRowGroups.size) > 2)
  }

  test("a value in the middle of a file that cannot be cast raises Spark's own error") {
    documents(Seq.tabulate(9000)(i => s"""{"n": ${if (i == 8000) "[1.50]" else i}}"""))
    table("t", parsed)
    def query = spark.sql("SELECT k, variant_get(v, '$.n', 'int') FROM t")
    def failure = ExceptionUtils.getRootCause(intercept[Exception](query.collect())).getMessage
    assert(failure == onSpark(failure) && failure.contains("[1.5]"))
    checkBytes(query.limit(10))
  }

  test("values beyond the limits, and duplicate keys, get Spark's answer") {
    val deep = "[" * 300 + "]" * 300
    documents(Seq(deep, s""""${"x" * (9 << 20)}"""", "1" * 200, """{"a": 1, "a": [2]}""", "{}"))
    withConf("spark.sql.variant.allowDuplicateKeys" -> "true") {
      checkBytes(parsed.selectExpr("k", "hash(to_json(v))", "variant_get(v, '$[0]')"))
    }
  }

  test("show() prints a VARIANT, which Spark formats") {
    documents(Seq("""{"a": [1, 2.50]}""", null))
    def shown = {
      val out = new ByteArrayOutputStream
      Console.withOut(out)(parsed.selectExpr("v", "array(v)").show())
      out.toString
    }
    assert(shown == onSpark(shown) && shown.contains("""{"a":[1,2.5]}"""))
  }

  test("a VARIANT is written to JSON files as Spark writes it") {
    documents(Seq("""{"a": [1, 2.50]}""", "7", null))
    def written = {
      val path = tempPath()
      parsed.write.json(path)
      spark.read.text(path).collect().toSeq
    }
    assert(written == onSpark(written))
  }

  test("a cache holds VARIANT values") {
    documents(Seq("""{"a": [1, 2.50]}""", "7", null))
    val expected = onSpark(parsed.collect().toSeq.map(exact))
    val cached = parsed.cache()
    try {
      assert(parsed.collect().toSeq.map(exact) == expected)
      checkBytes(parsed.selectExpr("k", "v", "variant_get(v, '$.a')"))
    } finally cached.unpersist()
  }

  test("a write with a forced schema stays on Spark, and its file is read natively") {
    documents(Seq("""{"a": 1, "b": 2.5}""", """{"a": 300, "c": []}""", "7"))
    val path = tempPath()
    withConf(
      Shreds -> "true",
      Pushes -> "true",
      "spark.sql.variant.allowReadingShredded" -> "true",
      "spark.sql.variant.forceShreddingSchemaForTest" -> "a tinyint, b decimal(4,2), c array<int>"
    ) {
      assert(writesOf(parsed.write.parquet(path)).flatMap(_.native[WriteFilesExec]).isEmpty)
      val plan = checkBytes(stored(path).selectExpr("k", "v", "variant_get(v, '$.a', 'string')"))
      assert(handedOver(plan) == 0)
    }
  }
}
