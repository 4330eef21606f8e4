package org.apache.spark.sql.accel.sql

import java.io.ByteArrayOutputStream

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.accel.testing.Writing

/** Buckets, Bloom filters and the level of Zstandard. */
class WriteOptionsSuite extends Writing {
  private def rows = spark
    .range(0, 9000, 1, 2)
    .selectExpr(
      "id",
      "int(id % 3) AS p",
      "int(id % 7) AS few",
      "if(id % 5 = 0, null, concat('a name that is not short ', id * 31 % 6011)) AS name",
      "if(id < 8000, string(id % 9), string(id)) AS drifting",
      "id / 7 AS ratio",
      "cast(id AS decimal(25, 2)) AS wide",
      "array(timestamp_seconds(id)) AS times"
    )

  test("bucketed tables have the same files, and Spark finds a row in its bucket") {
    try {
      for (partitions <- Seq(Nil, Seq("p"))) checkWrite { path =>
        spark.sql("DROP TABLE IF EXISTS buckets")
        val writer = rows.write.partitionBy(partitions: _*).bucketBy(4, "name", "few").sortBy("id")
        writer.option("path", path).option("maxRecordsPerFile", 700).saveAsTable("buckets")
      }
      val wanted = "name = 'a name that is not short 31' AND few = 1"
      assert(onSpark(spark.table("buckets").where(wanted).count()) == 1)
    } finally spark.sql("DROP TABLE IF EXISTS buckets")
  }

  private def bloomFilters(folder: String): Seq[(String, Option[Seq[Byte]])] =
    dataFiles(folder).flatMap(withReader(_) { reader =>
      reader.getRowGroups.asScala.flatMap(_.getColumns.asScala).map { chunk =>
        chunk.getPath.toDotString -> Option(reader.readBloomFilter(chunk)).map { filter =>
          val bits = new ByteArrayOutputStream
          filter.writeTo(bits)
          bits.toByteArray.toSeq
        }
      }
    })

  test("Bloom filters have the same bits as Spark's, in the same columns") {
    val common =
      Map("parquet.dictionary.page.size" -> "4096", "parquet.page.row.count.limit" -> "1000")
    for (options <- Seq(
        Map("enabled" -> "true", "max.bytes" -> "16384", "enabled#ratio" -> "false"),
        Map("enabled#id" -> "true", "expected.ndv#name" -> "5000", "fpp#name" -> "0.05"),
        Map("expected.ndv#times.list.element" -> "10", "enabled#missing" -> "true")
      )) {
      val all = common ++ options.map { case (key, value) => s"parquet.bloom.filter.$key" -> value }
      val (expected, actual, _) = checkWrite(rows.write.options(all).parquet(_))
      val (sparks, accels) = (bloomFilters(expected), bloomFilters(actual))
      assert(sparks.exists(_._2.isDefined) && accels.size == sparks.size)
      assert(sparks.zip(accels).collect { case (a, b) if a != b => a._1 }.isEmpty, options)
    }
  }

  test("a higher level of Zstandard makes smaller files") {
    val sizes = Seq(1, 19).map { level =>
      val options =
        Map("compression" -> "zstd", "parquet.compression.codec.zstd.level" -> s"$level")
      val path = tempPath()
      assertWrittenNatively(writesOf(rows.write.options(options).parquet(path)))
      assert(onSpark(spark.read.parquet(path).where("name LIKE '%77'").count()) > 0)
      dataFiles(path).map(_.length).sum
    }
    assert(sizes(1) < sizes(0))
  }
}
