package org.apache.spark.sql.accel.table.delta

import java.io.File
import java.nio.file.Files

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.{AccelExec, AccelTableWriteExec}
import org.apache.spark.sql.accel.testing.{Answers, SparkVersion}
import org.apache.spark.sql.delta.DeltaLog
import org.apache.spark.sql.delta.actions.Protocol
import org.apache.spark.sql.execution.FileSourceScanExec

class DeltaReadSuite extends DeltaSuite {
  private val Rows = """SELECT id, CAST(id % 3 AS INT) AS p, concat('n', id % 50) AS name,
    named_struct('a', id, 'b', CAST(id AS STRING)) AS s FROM range(0, 30000, 1, 2)"""

  /** Versions 2 and 3 add deletion vectors, and version 4 renames a nested field. */
  private def changed(mapping: String) = prepared(
    s"""CREATE TABLE $$t USING delta PARTITIONED BY (p) TBLPROPERTIES ($Vectors,
      'delta.columnMapping.mode' = '$mapping', 'delta.enableRowTracking' = 'true') AS $Rows""",
    "ALTER TABLE $t RENAME COLUMN name TO label",
    "DELETE FROM $t WHERE id % 7 = 0 OR id BETWEEN 100 AND 9000",
    "UPDATE $t SET label = 'new' WHERE id % 1000 = 1",
    "ALTER TABLE $t RENAME COLUMN s.b TO c"
  )

  private lazy val byName = changed("name")

  private lazy val plain = prepared(
    s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors) AS $Rows",
    "DELETE FROM $t WHERE id % 7 = 0")

  for ((mapping, table) <- Seq("name" -> (() => byName), "id" -> (() => changed("id")))) {
    test(s"deletion vectors, row tracking and time travel, with columns mapped by $mapping") {
      val t = table()
      assert(total(checkDecoded(s"SELECT *, to_json(s) FROM $t"), "deletedRows") > 10000)
      checkDecoded(s"SELECT p, count(*) FROM $t GROUP BY p")
      checkDecoded(s"SELECT s.c FROM $t WHERE label = 'new' AND s.a > 9000 AND p = 1")
      checkDecoded(
        s"SELECT id, _metadata.row_id, _metadata.row_commit_version, _metadata.row_index FROM $t")
      checkDecoded(s"SELECT * FROM $t VERSION AS OF 2 WHERE id < 200")
      checkDecoded(s"SELECT id, input_file_name() FROM $t WHERE id < 50")
    }
  }

  test("a split in the middle of a file has the right rows deleted") {
    val t = withConf("parquet.block.size" -> "20000")(
      prepared(
        s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors) AS $Rows",
        "DELETE FROM $t WHERE id % 3 = 0"))
    withConf("spark.sql.files.maxPartitionBytes" -> "30000") {
      assert(total(checkDecoded(s"SELECT id FROM $t"), "rowGroupsRead") > 4)
      assert(total(checkDecoded(s"SELECT id FROM $t WHERE id = 20000"), "rowGroupsRead") == 1)
    }
  }

  test("the change feed reads the rows that a deletion vector gained") {
    val t = prepared(
      s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors, $ChangeFeed) AS $Rows",
      "DELETE FROM $t WHERE id % 7 = 0",
      "DELETE FROM $t WHERE id % 5 = 0")
    val plans = plansOf(checkAnswer(sql(s"SELECT * FROM table_changes('$t', 1)")))
    // Spark 3.5 reports no execution for the query behind an RDD.
    if (SparkVersion.since("4.0"))
      assert(plans.exists(_.native[FileSourceScanExec].nonEmpty), plans)
  }

  test("a join's keys and dynamic partition pruning skip files") {
    table(
      "wanted",
      spark.range(0, 20).selectExpr("id + 20000 AS id", "CAST(id % 3 AS INT) AS p", "id AS n"))
    val byKey = checkDecoded(s"SELECT label FROM $byName JOIN wanted USING (id)")
    assert(total(byKey, "filesSkippedByJoinFilters") > 0)
    val byPartition =
      checkDecoded(s"SELECT count(*) FROM $byName JOIN wanted USING (p) WHERE n = 1")
    assert(total(byPartition, "scannedRows") < 11000)
  }

  test("a split that is handed back goes to Delta's reader, which applies its vector") {
    val t = withConf("spark.sql.parquet.int96RebaseModeInWrite" -> "LEGACY")(
      prepared(
        s"""CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors) AS
          SELECT id, IF(id = 15000, TIMESTAMP'1500-01-01', TIMESTAMP'2020-01-01' + make_dt_interval(id)) AS at
          FROM range(0, 20000, 1, 1)""",
        "DELETE FROM $t WHERE id % 7 = 0"
      ))
    assert(total(checkNative(sql(s"SELECT * FROM $t")), "hostSplits") == 1)
  }

  test("a damaged deletion vector fails as it does in Spark") {
    val t = prepared(
      s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors) AS $Rows",
      "DELETE FROM $t WHERE id % 7 = 0")
    val folder = new File(snapshot(t).deltaLog.dataPath.toUri)
    val vectors =
      Files.walk(folder.toPath).filter(_.getFileName.toString.startsWith("deletion_vector"))
    vectors.forEach(file => Files.write(file, Files.readAllBytes(file).dropRight(9)))
    val condition = onSpark(Answers.conditionOf(sql(s"SELECT id FROM $t"))).get
    Answers.compareErrors(spark, condition)(sql(s"SELECT id FROM $t")).assertNativeSoFar()
  }

  for (mapping <- Seq("none", "name")) {
    test(s"a VARIANT is read natively and written by Delta, with columns mapped by $mapping") {
      assume(SparkVersion.since("4.0"))
      val rows = "SELECT id, parse_json(to_json(struct(id AS a))) AS v FROM range(99)"
      val t = prepared(
        s"CREATE TABLE $$t USING delta TBLPROPERTIES ('delta.columnMapping.mode' = '$mapping') AS $rows")
      assert(plansOf(sql(s"INSERT INTO $t $rows")).flatMap(_.all[AccelTableWriteExec]).isEmpty)
      checkDecoded(s"SELECT v, variant_get(v, '$$.a', 'int') FROM $t")
    }
  }

  test("widened types") {
    val wider = if (SparkVersion.since("4.0")) "BIGINT" else "INT"
    val t = prepared(
      """CREATE TABLE $t USING delta TBLPROPERTIES ('delta.enableTypeWidening' = 'true')
        AS SELECT smallint(id) AS n FROM range(9)""",
      s"ALTER TABLE $$t ALTER COLUMN n TYPE $wider",
      "INSERT INTO $t VALUES (100000)"
    )
    checkDecoded(s"SELECT n FROM $t WHERE n > 3")
  }

  test("without the row index, a table with deletion vectors falls back") {
    withConf("spark.databricks.delta.deletionVectors.useMetadataRowIndex" -> "false") {
      assert(
        checkAnswer(sql(s"SELECT id FROM $plain")).reasons
          .exists(_.contains("useMetadataRowIndex")))
    }
  }

  test("an unknown table feature falls back") {
    val protocol = Protocol(3, 7).copy(
      readerFeatures = Some(Set("newFeature")),
      writerFeatures = Some(Set("newFeature")))
    assert(
      TableFeatures.checkRead(protocol) == Left(
        "the Delta table feature newFeature is not supported"))
  }

  test("queries on Delta's log stay on Spark, even in strict mode") {
    DeltaLog.clearCache()
    val plans = withConf(AccelConf.Mode.key -> AccelConf.Modes.Strict) {
      plansOf(assert(sql(s"SELECT id FROM $plain WHERE id = 8").collect().length == 1))
    }
    assert(plans.size > 1 && plans.count(_.all[AccelExec].nonEmpty) == 1, plans)
  }
}
