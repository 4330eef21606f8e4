package org.apache.spark.sql.accel.table.delta

import scala.util.Using

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.hadoop.fs.Path
import org.apache.parquet.hadoop.ParquetFileReader
import org.apache.parquet.hadoop.util.HadoopInputFile

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{Logs, Streaming}
import org.apache.spark.sql.delta.schema.InvariantViolationException
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.functions.{col, count, lit, max}
import org.apache.spark.sql.streaming.Trigger

/** Streams into Delta tables, and out of them. */
class DeltaStreamSuite extends DeltaSuite with Streaming {
  private val Columns = "id BIGINT, k INT, name STRING, amount DECIMAL(10, 3), time TIMESTAMP"

  private def into(table: String, enabled: Boolean*)(query: DataFrame => DataFrame) = {
    val path = snapshot(table).deltaLog.dataPath.toString
    stream(enabled)(query(_).writeStream.format("delta").option("path", path))
  }

  private def rows(table: String) = onSpark(
    spark.table(table).collect().map(_.toString).sorted.toSeq)

  /** For each of the table's files, whether Accel wrote it. */
  private def isNative(table: String): Set[Boolean] =
    spark.table(table).inputFiles.toSet[String].map { uri =>
      val path = new Path(uri)
      val file = HadoopInputFile.fromPath(path, spark.sparkContext.hadoopConfiguration)
      Using.resource(ParquetFileReader.open(file))(_.getFileMetaData.getCreatedBy.contains("Accel"))
    }

  private def check(create: String, enabled: Boolean*)(query: DataFrame => DataFrame): String = {
    val (expected, actual) = (prepared(create), prepared(create))
    val sparks = into(expected, enabled.map(_ => false): _*)(query)
    val accels = into(actual, enabled: _*)(query)
    assert(rows(expected).nonEmpty && rows(actual) == rows(expected))
    assert(accels.progress == sparks.progress)
    assert(history(actual) == history(expected))
    assert(statistics(actual) == statistics(expected))
    actual
  }

  test("the sink's files are native, in a stream that Spark has started") {
    val create = s"CREATE TABLE $$t ($Columns) USING delta PARTITIONED BY (name)"
    val table = check(create, false, true) {
      _.where("k > 2").observe("kept", count(lit(1)), max("id"))
    }
    assert(isNative(table) == Set(true, false))
  }

  test("after a shuffle and a cast, and after state") {
    val create = s"CREATE TABLE $$t ($Columns) USING delta"
    for (query <- Seq[DataFrame => DataFrame](
        _.repartition(2, col("k")).withColumn("id", col("id").cast("int")),
        _.withWatermark("time", "1 minute").dropDuplicates("k", "time")))
      assert(isNative(check(create, true)(query)) == Set(true))
  }

  test("a broken constraint fails the stream with Delta's error") {
    val table =
      prepared(s"CREATE TABLE $$t (${Columns.replace("k INT", "k INT NOT NULL")}) USING delta")
    val error = intercept[Exception](into(table, true)(identity))
    assert(ExceptionUtils.indexOfType(error, classOf[InvariantViolationException]) >= 0, error)
    assert(rows(table).isEmpty)
  }

  test("a rescued micro-batch writes and counts each row once") {
    withConf(AccelConf.Rescue.key -> "true", AccelConf.InjectedFault.key -> "ERROR,2") {
      val warnings = Logs.warnings(check(s"CREATE TABLE $$t ($Columns) USING delta", true) {
        _.withWatermark("time", "1 minute").observe("seen", count("k"), max("name")).where("id > 5")
      })
      assert(warnings.exists(_.startsWith("Accel rescues")), warnings)
    }
  }

  test("a Delta table as the source") {
    val source = prepared(
      s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors) AS SELECT id FROM range(0, 100, 1, 1)",
      "DELETE FROM $t WHERE id % 10 = 0")
    def copy() = {
      val target = prepared("CREATE TABLE $t (id BIGINT) USING delta")
      val writer = spark.readStream.table(source).where("id % 2 = 0").writeStream.format("delta")
      val query =
        writer
          .option("checkpointLocation", tempPath())
          .trigger(Trigger.AvailableNow())
          .toTable(target)
      query.awaitTermination()
      (rows(target), query.recentProgress.map(_.numInputRows).toSeq)
    }
    val expected = onSpark(copy())
    assert(plansOf(assert(copy() == expected)).exists(_.native[FileSourceScanExec].nonEmpty))
  }
}
