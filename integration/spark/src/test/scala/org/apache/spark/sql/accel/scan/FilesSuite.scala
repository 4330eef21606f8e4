package org.apache.spark.sql.accel.scan

import java.io.File
import java.net.URI
import java.nio.file.Files
import java.nio.file.StandardCopyOption.REPLACE_EXISTING

import org.apache.hadoop.fs.RawLocalFileSystem

import org.apache.spark.sql.accel.exec.AccelAdapterExec
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.{ReusedExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BaseJoinExec

/** Where rows come from: splits, paths, file systems, buckets, and files that have gone wrong. */
class FilesSuite extends ScanSuite {
  private val SmallGroups = groupsOf(500)
  private val Far = "fs.far.impl" -> classOf[FarFileSystem].getName

  /** Two files of several row groups each, in folders whose names need escaping. */
  private lazy val odd: String = {
    val path = tempPath() + " 50%25 #+é"
    val events = rows(4000, "id", "id * 7 % 1000 AS k", "if(id % 2 = 0, 'a b/c', 'x=%+') AS part")
    onSpark(withConf(SmallGroups: _*)(events.write.partitionBy("part").parquet(path)))
    spark.read.parquet(path).createOrReplaceTempView("odd")
    path
  }

  private def inSplits[T](body: => T): T = {
    assert(new File(odd).exists)
    withConf("spark.sql.files.maxPartitionBytes" -> "9000")(body)
  }

  test("_metadata and input_file_name() are native, through splits and filters") {
    val files = spark.read.parquet(odd)
    inSplits {
      checkDecoded(files.where("k < 30 AND id > 1500").select("id", "part", "_metadata"))
      checkDecoded(files.where("_metadata.row_index IN (0, 1234)"))
      checkDecoded(
        sql(s"""SELECT input_file_name(), input_file_block_start(), input_file_block_length(),
        _metadata.file_name, count(*) FROM parquet.`$odd` WHERE k < 500 GROUP BY ALL"""))
      checkDecoded(sql("SELECT * FROM odd WHERE input_file_name() LIKE '%part=a%' AND k < 9"))
    }
  }

  test("stages that ask different things of their files are not taken for each other") {
    inSplits {
      val plan = checkDecoded(sql("""SELECT DISTINCT input_file_block_start() FROM odd
        UNION ALL SELECT DISTINCT input_file_block_length() FROM odd"""))
      assert(plan.all[ReusedExchangeExec].isEmpty, plan)
    }
  }

  test("a file system that only Hadoop can reach") {
    withConf(Far) {
      val plan = checkDecoded(spark.read.parquet("far://" + odd).where("k < 30"))
      assert(total(plan, "bytesRead") > 0)
    }
  }

  test("a split handed to Spark's reader midway loses and doubles no row") {
    // Spark's reader takes over at the ancient timestamp, and the filter rules out earlier groups.
    val at = "if(id = 3500, TIMESTAMP'1400-01-01', timestamp_seconds(id)) AS at"
    val legacy = "spark.sql.parquet.int96RebaseModeInWrite" -> "LEGACY"
    val path = withConf(SmallGroups :+ legacy: _*) {
      table("ancient", rows(4000, "id", at, "'p' AS part"), "part")
    }
    for ((vectorized, columns) <- Seq(
        "true" -> "*",
        "false" -> "*, input_file_name()",
        "true" -> "at, _metadata")) {
      withConf("spark.sql.parquet.enableVectorizedReader" -> vectorized) {
        val plan = checkNative(sql(s"SELECT $columns FROM parquet.`$path` WHERE id >= 2100"))
        assert(total(plan, "hostSplits") == 1 && total(plan, "scannedRows") == 1500)
      }
    }
  }

  test("missing, corrupt and rewritten files, with and without the settings to ignore them") {
    val path = table("spoiled", spark.range(0, 300, 1, 3).toDF())
    val Seq(first, second, _) = parquetFiles(path).map(_.toPath): @unchecked
    new File(path).listFiles().filter(_.getName.endsWith(".crc")).foreach(_.delete())
    val listed = Seq(spark.read.parquet(path), withConf(Far)(spark.read.parquet("far://" + path)))
    def check(subclass: String, setting: String): Unit = for (files <- listed) withConf(Far) {
      checkUnreadable(subclass)(files.select("id"))
      withConf(s"spark.sql.files.$setting" -> "true")(checkNative(files.select("id")))
    }
    Files.copy(parquetFiles(table("longer", rows(120, "id"))).head.toPath, first, REPLACE_EXISTING)
    checkNative(listed.head.select("id"))
    Files.writeString(second, "id\n1\n2\nThis is not Parquet.\n")
    check("NO_HINT", "ignoreCorruptFiles")
    Files.delete(second)
    check("FILE_NOT_EXIST", "ignoreMissingFiles")
  }

  test("bucketed tables join with no shuffle, and read only the buckets that they need") {
    onSpark(
      rows(600, "id", "id % 40 AS k").write.bucketBy(4, "k").sortBy("k").saveAsTable("bucketed"))
    try {
      val plan = checkDecoded(sql("""SELECT /*+ MERGE(a) */ a.k, sum(b.id)
        FROM bucketed a JOIN bucketed b ON a.k = b.k WHERE a.k IN (3, 4) GROUP BY a.k"""))
      assert(plan.native[ShuffleExchangeExec].isEmpty, plan)
      assert(total(plan, "rowGroupsRead") <= 2 * 2)
    } finally sql("DROP TABLE bucketed")
  }

  test("other formats, RDDs and cached tables enter through the adapter") {
    val source =
      rows(300, "id", "concat('k', id % 7) AS k", "CAST(id / 3 AS DECIMAL(12, 2)) AS price")
    val files = for (format <- Seq("orc", "csv", "json")) yield {
      val path = tempPath()
      onSpark(source.write.format(format).save(path))
      spark.read.schema(source.schema).format(format).option("unknown", 1).load(path)
    }
    val rdd = spark.createDataFrame(onSpark(source.rdd), source.schema)
    val cached = source.where("id > 5").cache()
    def checkAdapted(query: String): Unit = {
      val plan = checkAnswer(sql(query))
      assert(plan.all[AccelAdapterExec].nonEmpty, plan)
      assert(plan.all[HashAggregateExec].isEmpty && plan.all[BaseJoinExec].isEmpty, plan)
    }
    try {
      for ((frame, name) <- (files :+ rdd :+ cached).zip(Seq("o", "c", "j", "r", "m"))) {
        frame.createOrReplaceTempView(name)
      }
      checkAdapted("""SELECT o.k, sum(c.price + j.price + r.price + m.price)
        FROM o JOIN c USING (id) JOIN j USING (id) JOIN r USING (id) JOIN m USING (id) GROUP BY o.k""")
      checkAdapted("SELECT sum(price) FROM o")
      checkAdapted("SELECT input_file_name(), count(*) FROM o WHERE id > 9 GROUP BY 1")
    } finally cached.unpersist()
  }
}

/** The local disk under a scheme that the sidecar does not know. */
class FarFileSystem extends RawLocalFileSystem {
  override def getUri: URI = URI.create("far:///")
  override def getScheme: String = "far"
}
