package org.apache.spark.sql.accel.search

import java.io.File
import java.nio.file.Files

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.scan.{FarFileSystem, ScanSuite}
import org.apache.spark.sql.accel.shim.ParquetLibrary
import org.apache.spark.sql.accel.testing.{Logs, SparkVersion}
import org.apache.spark.sql.internal.SQLConf

/** The search index of plain Parquet tables. */
class SearchIndexSuite extends ScanSuite with RandomSearches {
  private val Needle = "'%timeout c4ca4238a0b923820dcc509a6f%'"

  private def logs(count: Long, more: String*): DataFrame =
    rows(count, Seq("xxhash64(id) AS k", "concat('timeout ', md5(string(id))) AS m") ++ more: _*)

  private def write(data: DataFrame, path: String = tempPath(), mode: String = "append"): String = {
    val options = Map("parquet.page.row.count.limit" -> "1000", "compression" -> "none")
    onSpark(data.write.options(options ++ groupsOf(2000)).mode(mode).parquet(path))
    path
  }

  private def search(path: String, condition: String) =
    checkDecoded(spark.read.parquet(path).where(condition))

  private def entries(path: String): Seq[File] =
    new File(path, "_accel_index").listFiles().toSeq.filter(_.getName.endsWith(".idx"))

  private def counts(path: String, columns: String*): Seq[Long] = {
    val report = buildIndex(path, columns: _*)
    Seq("files", "indexed", "skipped", "dropped").map(report.getAs[Long])
  }

  test("random searches give Spark's answers between appends, overwrites and deletes") {
    val path = tempPath()
    def replaceOne(): Unit = {
      val (old, next) = (parquetFiles(path).head, parquetFiles(write(spark.table("more"))).head)
      assert(next.renameTo(old) && new File(path, s".${old.getName}.crc").delete())
    }
    checkSearches(path, spark.read.parquet(path), RandomSearches.Seed)(
      () => write(spark.table("more"), path),
      () => write(spark.table("more"), path),
      () => replaceOne(),
      () => parquetFiles(path).last.delete(),
      () => write(spark.table("more"), path, "overwrite")
    )
  }

  test("pages are skipped on any file system, and by the keys of a join") {
    val path = write(logs(30000))
    spark.sparkContext.hadoopConfiguration.set("fs.far.impl", classOf[FarFileSystem].getName)
    for (table <- Seq(path, s"far://$path")) {
      assert(counts(table, "m", "k") == Seq(1, 1, 0, 0))
      assert(counts(table) == Seq(1, 0, 0, 0))
      val plan = search(table, s"m LIKE $Needle")
      // An older writer ends a page only where `groupsOf` makes it end the row group.
      val (scanned, pages) = if (ParquetLibrary.limitsRowsOfGroups) (1000, 2) else (2000, 0)
      assert(total(plan, "scannedRows") == scanned)
      assert(total(plan, "pagesSkippedBySearchIndex") == pages)
      assert(
        total(plan, "rowGroupsSkippedBySearchIndex") == 14 && total(plan, "indexBytesRead") > 0)
      for (key <- Seq("k", "m")) {
        val wanted = logs(9000, "id").where("id % 4000 = 0").select(key)
        val joined = checkDecoded(spark.read.parquet(table).join(wanted.hint("broadcast"), key))
        assert(total(joined, "rowsSkippedBySearchIndex") >= 20000)
      }
    }
    withConf(AccelConf.SearchIndex.key -> "false") {
      assert(total(search(path, s"m LIKE $Needle"), "scannedRows") == 30000)
    }
  }

  test("a search runs in fewer tasks, unless the query can tell") {
    val path = write(logs(1200, "id").repartition(12))
    buildIndex(path, "m")
    def found = spark.read.parquet(path).where("m LIKE '%timeout c%'")
    def tasks(query: => DataFrame) = {
      checkNative(query, ordered = true)
      mostTasks(query.collect())
    }
    withConf(SQLConf.FILES_OPEN_COST_IN_BYTES.key -> "128m") {
      assert(tasks(found) == 4)
      assert(tasks(found.selectExpr("k", "spark_partition_id()")) == 12)
      assert(tasks(spark.read.parquet(path).where("id > 5")) == 12)
      assert(tasks(found.orderBy("k").limit(5)) == 4)
      checkAnswer(found.hint("shuffle_replicate_nl").crossJoin(found).limit(200), ordered = true)
      val collected = found
      assert(mostTasks(collected.collect()) == 4 && collected.rdd.getNumPartitions == 12)
      assert(jobsOf(found.toLocalIterator().forEachRemaining(_ => ())).size >= 12)
      withConf(AccelConf.Rescue.key -> "true", AccelConf.InjectedFault.key -> "PANIC,1,2") {
        val warnings = Logs.warnings(checkAnswer(found, ordered = true))
        assert(warnings.exists(_.startsWith("Accel rescues")))
      }
    }
  }

  test("a build covers only what has changed, and Spark does not see the index") {
    val path = write(logs(100), write(logs(100)))
    assert(counts(path, "m") == Seq(2, 2, 0, 0))
    assert(parquetFiles(path).head.delete())
    assert(counts(write(logs(100), path)) == Seq(2, 1, 0, 1) && entries(path).size == 2)
    assert(counts(path, "m", "k") == Seq(2, 2, 0, 0))
    for (files <- Seq(path, s"$path/*")) assert(onSpark(spark.read.parquet(files).count()) == 200)
    Files.write(new File(path, "z.parquet").toPath, "not Parquet".getBytes)
    assert(counts(path) == Seq(3, 0, 1, 0))
    assert(sql(s"SELECT * FROM accel_drop_index('$path')").head().getBoolean(0))
    assert(!new File(path, "_accel_index").exists())
  }

  test("a partition of a table uses the table's index") {
    val path = table("parted", logs(8000, "id % 2 AS p"), "p")
    buildIndex("parted", "m")
    assert(total(search(s"$path/p=0", s"m LIKE $Needle"), "scannedRows") == 0)
  }

  test("an index that cannot be used is ignored, with one warning") {
    val path = write(logs(3000), write(logs(3000)))
    def edit(file: File)(change: Array[Byte] => Array[Byte]) =
      Files.write(file.toPath, change(Files.readAllBytes(file.toPath)))
    val manifest = new File(path, "_accel_index/_manifest.json")
    val damages = Seq[(String, () => Any)](
      "lacks some" -> (() => entries(path).foreach(_.delete())),
      "is stale" -> (() => parquetFiles(path).foreach(edit(_)(identity))),
      "is corrupt" -> (() => entries(path).foreach(edit(_)(_.drop(1)))),
      "newer" -> (() => entries(path).foreach(edit(_)(b => b.updated(b.length - 8, 2.toByte)))),
      "is corrupt" -> (() => edit(manifest)(_.take(20))),
      "newer" -> (() => edit(manifest)(_ => """{"version": 2}""".getBytes))
    )
    for ((words, damage) <- damages) {
      buildIndex(path, "m")
      damage()
      val warnings = Logs.warnings {
        for (_ <- 1 to 2) assert(total(search(path, s"m LIKE $Needle"), "scannedRows") == 6000)
      }
      assert(warnings.size == 1 && warnings.head.contains(words), warnings)
    }
  }

  test("an error in a row that the index could skip is still raised") {
    val path = write(logs(3000, "id"))
    buildIndex(path, "m")
    checkFails("DIVIDE_BY_ZERO")(
      spark.read.parquet(path).where(s"1 / (id - 2500) < 1 AND m LIKE $Needle"))
  }

  test("a column that is read as another type is not looked up") {
    assume(SparkVersion.since("4.0"))
    val path = write(logs(3000, "CAST(id * 7 % 3000 AS DECIMAL(9, 0)) AS d"))
    buildIndex(path, "d", "m")
    def read(schema: String) = spark.read.schema(schema).parquet(path)
    assert(total(checkDecoded(read("d DECIMAL(12, 2)").where("d = 7")), "scannedRows") > 0)
    val collated = read("m STRING COLLATE UTF8_LCASE").where(s"m LIKE ${Needle.toUpperCase}")
    checkAnswer(collated)
    assert(collated.count() == 1)
  }

  test("paths in a VARIANT, pushed into the scan or not") {
    assume(SparkVersion.since("4.0"))
    val json =
      "to_json(named_struct('id', xxhash64(id), 'm', md5(string(id)), 'x', IF(id = 5000, 'a', '1')))"
    val path = write(rows(6000, "id", s"parse_json($json) AS v"))
    val text = if (SparkVersion.since("4.1")) "v:m::string" else "variant_get(v, '$.m', 'string')"
    val (id, mixed) = ("variant_get(v, '$.id', 'bigint')", "variant_get(v, '$.x', 'int')")
    for (pushes <- Seq("true", "false"))
      withConf("spark.sql.variant.pushVariantIntoScan" -> pushes) {
        assert(counts(path, text, id, s"try_$mixed") == Seq(1, 1, 0, 0))
        for (condition <- Seq(
            s"$text LIKE '%c4ca4238a0%'",
            s"$id = xxhash64(1L)",
            s"try_$id = 5")) {
          val plan = checkDecoded(spark.read.parquet(path).where(condition).select("id"))
          assert(total(plan, "scannedRows") <= 2000, condition)
        }
        checkSameOutcome(spark.read.parquet(path).where(s"$mixed = 7").select("id"))
      }
  }

  test("what cannot be indexed is refused with its cause") {
    val path = table("refused", logs(10, "id / 2 AS x", "id % 2 AS p"), "p")
    sql("CREATE TEMPORARY VIEW part AS SELECT * FROM refused WHERE k > 0")
    def cause(table: String, columns: String*) =
      intercept[IllegalArgumentException](buildIndex(table, columns: _*)).getMessage
    assert(cause(path, "x").contains("x has the type DOUBLE"))
    assert(cause(path, "p").contains("Partition columns need no index"))
    assert(cause(path, "upper(m)").contains("upper(m) is not a column"))
    assert(cause(s"$path/missing", "m").contains("the folder does not exist"))
    assert(cause(path, "").contains("non-empty"))
    assert(cause(path).contains("Name its columns"))
    assert(cause("part", "m").contains("not a whole Parquet, Delta or Iceberg table"))
  }
}
