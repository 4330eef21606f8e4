package org.apache.spark.sql.accel.table.delta

import io.delta.tables.DeltaTable

import org.apache.spark.sql.accel.exec.AccelTableWriteExec
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec
import org.apache.spark.sql.execution.joins.BaseJoinExec

class DeltaWriteSuite extends DeltaSuite {
  private val Rows =
    "SELECT id, CAST(id % 3 AS INT) AS p, concat('n', id) AS name FROM range(0, 3000, 1, 2)"

  for (layout <- Seq("", "PARTITIONED BY (tag, flag)")) {
    test(
      s"CTAS and overwrite give Delta's files and statistics: ${if (layout.isEmpty) "unpartitioned"
        else "partitioned"}") {
      edges()
      val twins = new Twins()
      twins.write(s"CREATE TABLE $$t USING delta $layout AS SELECT * FROM edges")
      twins.compareStatistics()
      withConf("spark.sql.files.maxRecordsPerFile" -> "400") {
        twins.write("INSERT OVERWRITE $t SELECT * FROM edges WHERE id > 2000")
      }
      twins.write("INSERT INTO $t SELECT * FROM edges WHERE id * 2 < 0")
      twins.compare()
      twins.compareStatistics()
      twins.compareHistory()
    }
  }

  test("constraints and generated columns hold, and fail with Delta's errors") {
    val twins = new Twins()
    for (name <- Seq(twins.ofSpark, twins.ofAccel)) onSpark {
      def column(name: String, of: String) = DeltaTable.columnBuilder(spark, name).dataType(of)
      DeltaTable
        .create(spark)
        .tableName(name)
        .addColumn(column("id", "BIGINT").nullable(false).build())
        .addColumn(column("twice", "BIGINT").generatedAlwaysAs("id * 2").build())
        .execute()
      sql(s"ALTER TABLE $name ADD CONSTRAINT small CHECK (id < 100)")
    }
    twins.write("INSERT INTO $t (id) SELECT id FROM range(100)")
    assert(
      twins.fail("INSERT INTO $t (id) SELECT id FROM range(101)").head.startsWith("DELTA_VIOLATE"))
    assert(twins.fail("INSERT INTO $t SELECT id, 4 FROM range(3)").head.startsWith("DELTA_VIOLATE"))
    twins.compare()
    twins.run("ALTER TABLE $t DROP CONSTRAINT small")
    assert(
      twins
        .fail("INSERT INTO $t (id) SELECT nullif(id, 2) FROM range(3)")
        .last
        .contains("NOT_NULL"))
  }

  test("a constraint sees an empty partition value as null") {
    val twins =
      new Twins("CREATE TABLE $t (id INT, p STRING NOT NULL) USING delta PARTITIONED BY (p)")
    for (rows <- Seq("VALUES (1, '')", "SELECT 2, repeat('a', int(id)) FROM range(2)")) {
      assert(twins.fail(s"INSERT INTO $$t $rows").head == "DELTA_NOT_NULL_CONSTRAINT_VIOLATED")
    }
  }

  test("identity columns keep their high-water mark") {
    val name = newName()
    val id = DeltaTable.columnBuilder(spark, "id").dataType("BIGINT").generatedAlwaysAsIdentity()
    DeltaTable
      .create(spark)
      .tableName(name)
      .addColumn(id.build())
      .addColumn("n", "BIGINT")
      .execute()
    val plans =
      plansOf(for (_ <- 1 to 2) sql(s"INSERT INTO $name (n) SELECT id FROM range(0, 50, 1, 2)"))
    assert(plans.count(_.all[AccelTableWriteExec].nonEmpty) == 2, plans)
    assert(onSpark(sql(s"SELECT DISTINCT id FROM $name").count()) == 100)
  }

  for (vectors <- Seq(false, true)) {
    test(s"MERGE, UPDATE and DELETE give Delta's counts and change feed, with vectors $vectors") {
      val twins = new Twins(
        s"""CREATE TABLE $$t (id BIGINT, p INT, name STRING) USING delta PARTITIONED BY (p) TBLPROPERTIES ($ChangeFeed,
        'delta.enableDeletionVectors' = '$vectors', 'delta.columnMapping.mode' = 'id')""",
        s"INSERT INTO $$t $Rows"
      )
      table(
        "changes",
        spark.range(2000, 4000, 3, 2).selectExpr("id", "CAST(id % 2 AS INT) AS p", "'new' AS name"))
      val merge = twins.write("""MERGE INTO $t t USING changes c ON t.id = c.id
        WHEN MATCHED AND c.id % 5 = 0 THEN DELETE WHEN MATCHED AND c.id % 7 > 0 THEN UPDATE SET *
        WHEN NOT MATCHED AND c.p = 1 THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.id < 9 THEN DELETE""")
      assert(merge.count(_.native[BaseJoinExec].nonEmpty) >= 2, merge)
      twins.write("UPDATE $t SET name = upper(name) WHERE id % 10 = 1")
      val delete = twins.run("DELETE FROM $t WHERE id % 10 = 2")
      assert(delete.exists(_.native[ObjectHashAggregateExec].size == 2) == vectors, delete)
      twins.compare()
      twins.compare("SELECT id, p, name, _change_type, _commit_version FROM table_changes('$t', 1)")
      twins.compareHistory()
      twins.fail("""MERGE INTO $t t USING (SELECT * FROM changes UNION ALL SELECT * FROM changes) c
        ON t.id = c.id WHEN MATCHED THEN UPDATE SET name = 'x'""")
    }
  }

  test("OPTIMIZE compacts, Z-orders and clusters, and keeps row ids") {
    val twins = new Twins(
      s"CREATE TABLE $$t USING delta TBLPROPERTIES ($Vectors, 'delta.enableRowTracking' = 'true') AS $Rows",
      "DELETE FROM $t WHERE id % 7 = 0")
    def ids = onSpark(sql(s"SELECT id, _metadata.row_id FROM ${twins.ofAccel}").collect().toSet)
    val before = ids
    twins.write("OPTIMIZE $t")
    twins.compareStatistics()
    twins.write("OPTIMIZE $t ZORDER BY (id, name)")
    twins.run("ALTER TABLE $t CLUSTER BY (p, name)")
    twins.write("OPTIMIZE $t")
    twins.compare()
    assert(ids == before)
  }

  test("an optimized write is left to Delta") {
    val twins = new Twins()
    withConf("spark.databricks.delta.optimizeWrite.enabled" -> "true") {
      val create = s"CREATE TABLE $$t USING delta AS $Rows"
      assert(twins.run(create, strict = false).forall(_.all[AccelTableWriteExec].isEmpty))
      val strict = intercept[UnsupportedOperationException](twins.run(s"INSERT INTO $$t $Rows"))
      assert(strict.getMessage.contains("optimized writes"))
    }
  }
}
