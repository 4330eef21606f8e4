package org.apache.spark.sql.accel.sql

import java.io.File

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.apache.spark.sql.{DataFrame, DataFrameWriter, Row}
import org.apache.spark.sql.accel.testing.{Answers, SparkVersion, Writing}
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.types.MetadataBuilder

/** Compares the files that native writes produce with those that Spark writes for the same rows. */
class WriteSuite extends Writing {

  private def rows(count: Long, columns: String*): DataFrame =
    spark.range(0, count, 1, 2).selectExpr(columns: _*)

  private def rebasing[T](datetimes: String, int96: String)(body: => T): T = withConf(
    "spark.sql.parquet.datetimeRebaseModeInWrite" -> datetimes,
    "spark.sql.parquet.int96RebaseModeInWrite" -> int96)(body)

  private def sometimes(value: String) = s"if(id % 7 = 3, NULL, $value)"

  private def flat = rows(
    3000,
    "id",
    s"${sometimes("id % 3 = 0")} AS flag",
    "tinyint(id % 200 - 100) AS tiny",
    s"${sometimes("smallint(id * 9 - 999)")} AS small",
    "int(id div 40) AS number",
    "float(id / 4 - 9) AS real",
    "if(id = 2000, double('NaN'), id % 5 / 3D) AS odd",
    "CAST(id / 8 - 70 AS DECIMAL(9, 3)) AS narrow",
    "CAST(id * 1000003 - 9000000 AS DECIMAL(18, 2)) AS medium",
    "CAST((id - 1500) * 1e17BD AS DECIMAL(24, 1)) AS wide",
    s"${sometimes("repeat('é', int(id % 90)) || id % 4")} AS text",
    "unhex(hex(id * id * 77)) AS bytes",
    "date_add(DATE'1500-01-01', int(id * 99)) AS day",
    s"${sometimes("timestamp_micros((id - 2900) * 12345678901234)")} AS at",
    "CAST(timestamp_micros(id * 1234567 - 999) AS TIMESTAMP_NTZ) AS local",
    "make_ym_interval(0, int(id)) AS months",
    "make_dt_interval(int(id), 1) AS span",
    "CAST(NULL AS STRING) AS nothing"
  )

  test("flat types, with Spark's statistics and page indexes") {
    val (expected, actual, _) = rebasing("CORRECTED", "CORRECTED") {
      checkWrite(flat.write.option("parquet.page.row.count.limit", 500).parquet(_))
    }
    def statistics(file: File) = withReader(file) { reader =>
      reader.getRowGroups.get(0).getColumns.asScala.map { chunk =>
        val index = Option(reader.readColumnIndex(chunk))
          .map(i => (i.getNullPages, i.getNullCounts, i.getMinValues, i.getBoundaryOrder))
        val pages = reader.readOffsetIndex(chunk)
        val firstRows = Seq.tabulate(pages.getPageCount)(pages.getFirstRowIndex)
        // parquet-mr counts an INT96 value as 16 bytes and not 12, so it keeps dictionaries that
        // save no space. Dictionary use is therefore not compared for the INT96 column.
        val dictionary = chunk.hasDictionaryPage && chunk.getPath.toDotString != "at"
        (chunk.getPath, chunk.getStatistics.toString, dictionary, index, firstRows)
      }
    }
    val pairs = dataFiles(actual).flatMap(statistics).zip(dataFiles(expected).flatMap(statistics))
    pairs.foreach { case (got, want) => assert(got == want) }

    // Spark's vectorized and row-based readers must both find the right rows when they skip data by
    // these statistics and indexes, with page checksums verified.
    val filters = Seq("id = 1777", "odd > 9", "text > 'éééé3'", "wide < -14e19BD", "small IS NULL")
    for ((filter, i) <- filters.zipWithIndex) {
      val Seq(want, got) = Seq(expected, actual).map { path =>
        withConf("spark.sql.parquet.enableVectorizedReader" -> (i % 2 == 0).toString) {
          val files = spark.read.option("parquet.page.verify-checksum.enabled", true).parquet(path)
          onSpark(files.where(filter).select("id").collect().toSeq)
        }
      }: @unchecked
      assert(want.nonEmpty && Answers.difference(want, got, false, false).isEmpty, filter)
    }
  }

  test("nested types, with field ids") {
    val id = new MetadataBuilder().putLong("parquet.field.id", 7).build()
    val nested = rows(
      2000,
      s"${sometimes("slice(array(id, NULL, 5), 1, int(id % 4))")} AS list",
      "array(array(int(id)), array()) AS lists",
      s"map(string(id % 3), ${sometimes("array(timestamp_seconds(id))")}) AS map",
      s"${sometimes("named_struct('a b', id, 'inner', named_struct('x', nullif(id % 2, 0)))")} AS s",
      "array(named_struct('m', map(named_struct('k', id), 1.5))) AS deep"
    ).withColumn("tagged", col("lists").as("tagged", id))
    val (_, actual, _) = checkWrite(nested.write.option("parquet.page.size", 2000).parquet(_))
    val schema = withReader(dataFiles(actual).head)(_.getFileMetaData.getSchema)
    assert(schema.getType(5).getId.intValue == 7)
  }

  test("codecs and timestamp types") {
    val lz4 = if (SparkVersion.since("4.0")) "lz4_raw" else "lz4raw"
    val types = Seq.fill(2)(Seq("TIMESTAMP_MICROS", "TIMESTAMP_MILLIS")).flatten
    for ((codec, stored) <- Seq("none", "gzip", "zstd", lz4).zip(types)) {
      withConf("spark.sql.parquet.outputTimestampType" -> stored) {
        rebasing("CORRECTED", "CORRECTED") {
          checkWrite(flat.select("at", "local").write.option("compression", codec).parquet(_))
        }
      }
    }
  }

  test("the rebase mode EXCEPTION rejects ancient values, and only those") {
    def write(value: String)(path: String) = rows(2, s"$value AS v").write.parquet(path)
    def rejects(value: String) = assert(
      checkWriteFails(write(value)) ==
        Seq("TASK_WRITE_FAILED", "INCONSISTENT_BEHAVIOR_CROSS_VERSION.WRITE_ANCIENT_DATETIME"))
    val day = "date_add(DATE'1582-10-15', int(id))"
    val (at, early) =
      ("timestamp_micros(id - 2208988800000000)", "timestamp_micros(id - 2208988800000001)")
    rebasing("EXCEPTION", "EXCEPTION") {
      val local = s"CAST($early AS TIMESTAMP_NTZ)"
      checkWrite(write(s"struct($day, $at, $local, if(id = 0, NULL, $early))"))
      checkWrite(rows(2, "id", s"$day - 999 AS p").write.partitionBy("p").parquet(_))
      rejects(s"$day - 1")
      rejects(s"map(id, array($early))")
      // The ancient value comes after some files have been written.
      val late = spark.range(0, 30000, 1, 1).selectExpr("date_from_unix_date(int(-5 * id)) AS v")
      checkWriteFails(late.write.option("maxRecordsPerFile", 5000).parquet(_))
    }
    rebasing("EXCEPTION", "CORRECTED") {
      checkWrite(write(early))
      withConf("spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MILLIS")(rejects(early))
    }
    rebasing("CORRECTED", "EXCEPTION")(checkWrite(write(s"$day - 1")))
  }

  test("an error of the query is wrapped where Spark wraps it") {
    def dividing(by: String) = rows(10, s"10 div ($by) AS v", "id % 2 AS p").write
    val errors = Seq(
      checkWriteFails(dividing("id - 2").parquet(_)),
      checkWriteFails(dividing("id - 7").parquet(_)),
      checkWriteFails(dividing("id - 2").partitionBy("p").parquet(_)),
      checkWriteFails(dividing("id - 7").partitionBy("p").parquet(_))
    )
    assert(errors.forall(_.last == "DIVIDE_BY_ZERO"))
  }

  test("a limit on the rows of a row group holds if Spark's Parquet library has it") {
    val (expected, actual, _) =
      checkWrite(rows(1000, "id").write.option("parquet.block.row.count.limit", 200).parquet(_))
    def groups(folder: String) =
      dataFiles(folder).map(withReader(_)(_.getRowGroups.asScala.map(_.getRowCount)))
    assert(groups(actual) == groups(expected))
    assert(groups(actual).head.size == (if (SparkVersion.since("4.1")) 3 else 1))
  }

  test("the options of a write or a table override the session's settings where Spark lets them") {
    def insert(option: String, value: String)(path: String) = {
      spark.sql(s"""CREATE TABLE optioned (d DECIMAL(5, 2), at TIMESTAMP) USING parquet
                   |OPTIONS ('spark.sql.parquet.$option' = '$value')
                   |LOCATION '$path'""".stripMargin)
      try spark.sql("INSERT INTO optioned SELECT id, timestamp_seconds(id) FROM range(0, 2, 1, 1)")
      finally spark.sql("DROP TABLE optioned")
    }
    def save(option: String, value: String)(path: String) =
      rows(2, "CAST(id AS DECIMAL(5, 2)) AS d", "timestamp_seconds(id) AS at").write
        .option(s"spark.sql.parquet.$option", value)
        .parquet(path)
    def schemaAfter(write: String => Any) = Try {
      val path = tempPath()
      write(path)
      withReader(dataFiles(path).head)(_.getFileMetaData.getSchema.toString)
    }.toOption
    checkWrite(insert("outputTimestampType", "TIMESTAMP_MILLIS"))
    checkWrite(save("outputTimestampType", "TIMESTAMP_MILLIS"))
    for {
      (option, value) <- Seq(
        "writeLegacyFormat" -> "true",
        "outputTimestampType" -> "invalid",
        "fieldId.write.enabled" -> "invalid")
      write <- Seq(insert(option, value) _, save(option, value) _)
    } {
      val expected = onSpark(schemaAfter(write))
      val plans = writesOf(assert(schemaAfter(write) == expected))
      assert(plans.head.reasons.exists(_.contains(option)), plans.head.reasons)
    }
    val legacy = schemaAfter(save("writeLegacyFormat", "true")).get
    assert(legacy.contains("fixed_len_byte_array") == SparkVersion.since("4.2"))
    withConf("spark.sql.parquet.outputTimestampType" -> "timestamp_micros") {
      val write = save("fieldId.write.enabled", "false") _
      assert(schemaAfter(write) == onSpark(schemaAfter(write)))
    }
  }

  test("odd partition values") {
    val names = "array('', NULL, 'a/b', 'x=y', ' ', '100%', 'a:b#c?', '__HIVE_DEFAULT_PARTITION')"
    val (_, _, plans) = checkWrite {
      rows(64, s"$names[int(id % 8)] AS `na me`", "id", "if(id < 9, NULL, id > 40) AS late").write
        .partitionBy("late", "na me")
        .parquet(_)
    }
    assert(plans.head.onSpark == plans.head.all[DataWritingCommandExec])
    assert(plans.head.hostCalls.isEmpty)
    checkWrite {
      rows(6, "id", "timestamp_micros(id % 2) AS at", "id % 3 * 1.50 AS price").write
        .option("timeZone", "Asia/Kolkata")
        .partitionBy("at", "price")
        .parquet(_)
    }
  }

  test("maxRecordsPerFile and sortWithinPartitions") {
    val sorted = rows(10000, "id", "id % 3 AS part", "hash(id) AS noise")
      .sortWithinPartitions(col("part"), col("noise").desc)
    val (_, actual, plans) = checkWrite(sorted.write.option("maxRecordsPerFile", 2500).parquet(_))
    assert(dataFiles(actual).size == 4)
    assert(plans.head.native[WriteFilesExec].head.metrics("numOutputRows").value == 10000)
    val bytes = plans.head.all[DataWritingCommandExec].head.metrics("numOutputBytes").value
    assert(bytes == dataFiles(actual).map(_.length).sum)
    withConf("spark.sql.files.maxRecordsPerFile" -> "1000") {
      checkWrite(sorted.write.partitionBy("part").parquet(_))
    }
  }

  test("a partitioned write that counted on a sort-merge join's order") {
    val keys = rows(40, "id % 4 AS part")
    val joined = keys.join(rows(4, "id AS part", "id * 2 AS twice").hint("merge"), "part")
    for (adaptive <- Seq("true", "false")) withConf("spark.sql.adaptive.enabled" -> adaptive) {
      checkWrite(joined.write.partitionBy("part").parquet(_))
    }
  }

  test("no rows, and rows that only Spark can produce") {
    checkWrite(rows(10, "id").where("id % 20 = 19").write.parquet(_))
    checkWrite(rows(10, "id").where("id % 20 = 9").write.parquet(_))
    checkWrite(rows(10, "id", "id AS p").where("id % 20 = 19").write.partitionBy("p").parquet(_))
    checkWrite(rows(10, "id").limit(0).write.parquet(_))
    checkWrite(spark.createDataFrame(Seq(1 -> "a", 2 -> null)).write.parquet(_))
    checkWrite(rows(10, "id").repartition(col("id") % 1).write.parquet(_))
  }

  test("CTAS, INSERT and dynamic overwrite") {
    checkWrite { path =>
      spark.sql(s"""CREATE TABLE sales USING parquet PARTITIONED BY (p) LOCATION '$path'
                   |AS SELECT id AS Amount, int(id % 3) AS p FROM range(0, 30, 1, 2)""".stripMargin)
      try {
        spark.sql(s"ALTER TABLE sales ADD PARTITION (p = 9) LOCATION '$path/elsewhere'")
        spark.sql("INSERT INTO sales PARTITION (p = 7) SELECT id FROM range(0, 5, 1, 1)")
        withConf("spark.sql.sources.partitionOverwriteMode" -> "dynamic") {
          spark.sql(
            "INSERT OVERWRITE sales SELECT -id, array(1, 5, 9)[id % 3] FROM range(0, 9, 1, 1)")
        }
        val counts =
          spark.sql("SELECT p, count(*) FROM sales GROUP BY p ORDER BY p").collect().toSeq
        val expected = Seq(0 -> 10, 1 -> 3, 2 -> 10, 5 -> 3, 7 -> 5, 9 -> 3)
        assert(counts == expected.map(Row.fromTuple))
      } finally spark.sql("DROP TABLE sales")
    }
  }

  test("what Accel cannot match is left to Spark, with the reason") {
    def check(reason: String, settings: (String, String)*)(write: DataFrameWriter[Row] => Any) = {
      val writer = spark.range(0, 2, 1, 1).selectExpr("id", "id AS p").write
      val plans = withConf(settings: _*)(writesOf(write(writer.option("path", tempPath()))))
      assert(plans.head.all[WriteFilesExec].size == 1)
      assert(plans.head.reasons.exists(_.contains(reason)), plans.head.reasons)
    }
    for ((key, value) <- Seq(
        "spark.sql.parquet.writeLegacyFormat" -> "true",
        "spark.sql.parquet.datetimeRebaseModeInWrite" -> "LEGACY",
        "spark.sql.parquet.int96RebaseModeInWrite" -> "LEGACY",
        "spark.sql.maxConcurrentOutputFileWriters" -> "2",
        "parquet.writer.version" -> "v2"
      )) check(key, key -> value)(_.partitionBy("p").save())
    check("parquet.bloom.filter.adaptive.enabled")(
      _.option("parquet.bloom.filter.adaptive.enabled", true).save())
    check("the codec LZ4 ")(_.option("compression", "lz4").save())
    check("the file format orc ")(_.format("orc").save())
  }
}
