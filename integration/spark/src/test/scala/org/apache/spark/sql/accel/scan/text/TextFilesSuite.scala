package org.apache.spark.sql.accel.scan.text

import java.io.File
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.{DataFrame, DataFrameReader}
import org.apache.spark.sql.accel.scan.FarFileSystem
import org.apache.spark.sql.functions.{col, input_file_name}

/** Scans of CSV, JSON lines and plain text: where the lines come from, and who parses them. */
class TextFilesSuite extends TextSuite {
  private def orders(count: Int) = rows(
    count,
    "id",
    "concat('name, \"', id % 97, '\" é') AS name",
    "CAST(id / 7 AS DECIMAL(12, 2)) AS price",
    "IF(id % 5 = 0, NULL, date_add(DATE'2020-01-01', int(id % 999))) AS day",
    "timestamp_millis(id * 1234567) AS moment",
    "int(id % 2) AS part"
  )

  private def written(format: String, count: Int, options: (String, String)*): String = {
    val path = tempPath()
    onSpark(
      orders(count).write.format(format).options(options.toMap).partitionBy("part").save(path))
    path
  }

  private def reader(format: String): DataFrameReader =
    spark.read.format(format).schema(orders(1).schema)

  private def checkAllNative(query: => DataFrame): Unit =
    assert(total(checkDecoded(query), "hostRecords") == 0)

  private def ids(count: Int): Seq[String] = (1 to count).map(i => s"$i,n$i")
  private def pairs: DataFrameReader = spark.read.schema("id INT, name STRING")

  for (format <- Seq("csv", "json")) {
    test(s"$format that Spark wrote is decoded whole, in splits, and on another file system") {
      val path = written(format, 40000, "header" -> "true")
      def table(root: String = path) = reader(format)
        .option("header", true)
        .option("fs.far.impl", classOf[FarFileSystem].getName)
        .load(root)
      checkAllNative(table())
      checkAllNative(table().groupBy().count())
      inSplitsOf(100000) {
        checkAllNative(table().where("id % 3 = 1 AND part = 1").select("name", "part"))
        checkAllNative(table(s"far:$path").groupBy("day").sum("price"))
      }
      checkAllNative(table().select(input_file_name(), col("_metadata.file_size")).distinct())
    }

    test(s"$format is decoded under each codec") {
      for (codec <- Seq("gzip", "bzip2", "deflate", "lz4", "snappy")) {
        val path = written(format, 2000, "compression" -> codec)
        inSplitsOf(4000)(checkAllNative(reader(format).load(path)))
      }
    }

    test(s"a $format schema is inferred from a few examples") {
      val (path, records) = (written(format, 20000, "header" -> "true"), new AtomicLong)
      def schema = spark.read.format(format).option("header", true).option("inferSchema", true)
      val expected = onSpark(schema.load(path).schema)
      val listener = new SparkListener {
        override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
          records.addAndGet(end.taskMetrics.inputMetrics.recordsRead)
      }
      spark.sparkContext.listenerBus.waitUntilEmpty()
      spark.sparkContext.addSparkListener(listener)
      assert(schema.load(path).schema == expected)
      spark.sparkContext.listenerBus.waitUntilEmpty()
      spark.sparkContext.removeSparkListener(listener)
      // For CSV, one batch is read to find the header.
      assert(records.get > 0 && records.get < 10000)
    }
  }

  test("each split of plain text has Hadoop's lines, wherever it is cut") {
    val text = 0xfeff.toChar +: "ab\r\n\r\nc\rd\n\n\r\ref\r\r\ng"
    val path = file(text.getBytes(UTF_8) :+ 0xff.toByte)
    for (size <- 1 to 6) inSplitsOf(size) {
      checkAllNative(spark.read.text(path).selectExpr("hex(value)", "_metadata.file_block_start"))
    }
    checkAllNative(spark.read.option("lineSep", "\r\n").text(path).selectExpr("hex(value)"))
  }

  test("Spark parses only the unusual records, and their rows keep their places") {
    val csv = fileOf(ids(9000).patch(5000, Seq("x,y", "\"1\"2,z"), 0))
    assert(total(checkNative(pairs.csv(csv), ordered = true), "hostRecords") == 2)
    val array = (1 to 9000).map(i => s"""{"id":$i}""").mkString("[", ",", "]")
    val json = fileOf(Seq("""{"id":0}""", array, "", "{'id':-1}", "[]", """{"id":-2}"""))
    assert(total(checkNative(pairs.json(json), ordered = true), "hostRecords") == 3)
  }

  test("Spark's reader takes over at a record of more than 8 MiB") {
    val path = fileOf(("id,name" +: ids(9000)) ++ Seq("0," + "x" * (9 << 20), "-1,last"))
    for (multiLine <- Seq(false, true)) {
      def query = pairs.option("header", true).option("multiLine", multiLine).csv(path)
      val plan = checkNative(query.selectExpr("id", "length(name)"), ordered = true)
      assert(total(plan, "hostSplits") == 1 && total(plan, "scannedRows") >= 9000)
    }
  }

  test("Spark's reader takes over a split of mostly unusual records") {
    val path = fileOf(ids(40000).map("{'id':" + _.takeWhile(_ != ',') + "}"))
    assert(total(checkNative(pairs.json(path), ordered = true), "hostSplits") == 1)
  }

  test("JSON that nests more than 200 deep goes to Spark's parser") {
    val path = fileOf(Seq(150, 250, 5000).map(n => s"""{"id":$n,"x":${"[" * n}${"]" * n}}"""))
    assert(total(checkNative(pairs.json(path)), "hostRecords") == 2)
  }

  test("a malformed record fails only the queries that reach it") {
    val path = fileOf(ids(100) :+ "x,y")
    def strict = pairs.option("mode", "FAILFAST").csv(path)
    checkUnreadable("NO_HINT")(strict)
    checkNative(strict.limit(5))
    checkNative(strict.where("name = 'n7'"))
  }

  test("blank values under trimming are read, or fail, as in Spark") {
    def trimmed(multiLine: Boolean, lines: String*) = {
      val path = fileOf(lines)
      val reader = pairs.option("ignoreTrailingWhiteSpace", true).option("multiLine", multiLine)
      checkSameOutcome(reader.csv(path))
    }
    for (multiLine <- Seq(false, true)) {
      trimmed(multiLine, "1,a", " ,b", "2,c")
      trimmed(multiLine, "1,\" \"", "2,c")
      trimmed(multiLine, "1,a", "2,\" \"", "3,c")
    }
  }

  test("a damaged, changed or missing file gives Spark's error, or the rows that Spark keeps") {
    def first(folder: String) =
      new File(folder, "part=0").listFiles().find(_.getName.startsWith("part")).get.toPath
    for (codec <- Seq("none", "gzip")) {
      val path = written("csv", 40000, "compression" -> codec)
      val bytes = Files.readAllBytes(first(path))
      Files.write(first(path), bytes.updated(bytes.length * 3 / 4, 0.toByte))
      checkSameOutcome(reader("csv").load(path))
      checkNative(reader("csv").option("ignoreCorruptFiles", true).load(path))
    }
    val path = fileOf(ids(10))
    val listed = pairs.csv(path)
    Files.write(new File(path).toPath, ids(20).mkString("\n").getBytes(UTF_8))
    checkNative(listed.select("*"))
    Files.delete(new File(path).toPath)
    checkUnreadable("FILE_NOT_EXIST")(listed.select("*"))
  }

  test("an option that the engine does not follow is named in the reason") {
    val path = fileOf(ids(3))
    for ((option, reason) <- Seq(
        ("charToEscapeQuoteEscaping" -> "x", "the option chartoescapequoteescaping is not"),
        ("sep" -> "||", "a separator must be one ascii character"),
        ("locale" -> "de-DE", "locales other than en-us")
      )) {
      val plan = checkAnswer(pairs.options(Map(option)).csv(path))
      assert(plan.reasons.exists(_.toLowerCase(java.util.Locale.ROOT).contains(reason)), plan)
    }
  }
}
