package org.apache.spark.sql.accel.table.iceberg

import scala.util.Using

import org.apache.iceberg.data.GenericRecord
import org.apache.iceberg.data.parquet.GenericParquetWriter
import org.apache.iceberg.expressions.Literal
import org.apache.iceberg.parquet.Parquet
import org.apache.iceberg.types.Types

import org.apache.spark.sql.accel.testing.Answers
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

class IcebergReadSuite extends IcebergSuite {
  private val Rows =
    """SELECT id, CAST(id % 3 AS INT) AS p, nullif(concat('n', id % 50), 'n7') AS name,
    named_struct('a', id, 'b', CAST(id AS STRING)) AS s FROM range(0, 30000, 1, 2)"""

  private def withDeletes(version: Int) = prepared(
    s"CREATE TABLE $$t USING iceberg PARTITIONED BY (p) ${properties(version, "merge-on-read")} AS $Rows",
    "DELETE FROM $t WHERE id % 7 = 0 OR id BETWEEN 100 AND 9000",
    "UPDATE $t SET name = 'new' WHERE id % 1000 = 1"
  )

  private lazy val v2 = withDeletes(2)

  test("every type") {
    edges()
    checkDecoded(
      s"SELECT * FROM ${prepared("CREATE TABLE $t USING iceberg AS SELECT * FROM edges")}")
  }

  test("position deletes, metadata columns and time travel") {
    assert(total(checkDecoded(s"SELECT * FROM $v2"), "deletedRows") > 10000)
    checkDecoded(s"SELECT p, count(*) FROM $v2 GROUP BY p")
    checkDecoded(s"SELECT _pos, s.b, _file, _spec_id, _partition FROM $v2 WHERE name = 'new'")
    checkDecoded(
      s"SELECT id FROM $v2 VERSION AS OF ${load(v2).history.get(1).snapshotId} WHERE id < 200")
  }

  test("deletion vectors and row lineage") {
    val t = withDeletes(3)
    assert(total(checkDecoded(s"SELECT id, name FROM $t"), "deletedRows") > 10000)
    checkDecoded(s"SELECT _row_id, id, _last_updated_sequence_number FROM $t")
  }

  test("equality deletes, in which nulls are equal, apply only to older rows") {
    val t = prepared(
      s"CREATE TABLE $$t USING iceberg ${properties(2, "merge-on-read")} AS $Rows",
      "DELETE FROM $t WHERE id % 7 = 0")
    val table = load(t)
    val keys = table.schema.select("name")
    val writer = Parquet
      .writeDeletes(table.io.newOutputFile(s"${table.location}/data/equality.parquet"))
      .forTable(table)
      .rowSchema(keys)
      .createWriterFunc(GenericParquetWriter.create(_, _))
      .equalityFieldIds(keys.columns.get(0).fieldId)
      .buildEqualityWriter[GenericRecord]()
    Using.resource(writer) { out =>
      for (name <- Seq("n1", null)) {
        val row = GenericRecord.create(keys)
        row.set(0, name)
        out.write(row)
      }
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile).commit()
    onSpark(sql(s"INSERT INTO $t SELECT -1, 0, 'n1', NULL"))
    assert(total(checkDecoded(s"SELECT id FROM $t"), "deletedRows") > 5000)
    checkDecoded(s"SELECT * FROM $t WHERE s.a > 20000 AND p = 1")
  }

  test("schema and partition evolution") {
    val t = prepared(
      s"CREATE TABLE $$t USING iceberg AS SELECT *, float(id) AS f, decimal(id) AS d FROM ($Rows)",
      "ALTER TABLE $t ALTER COLUMN p TYPE BIGINT",
      "ALTER TABLE $t ALTER COLUMN f TYPE DOUBLE",
      "ALTER TABLE $t ALTER COLUMN d TYPE DECIMAL(25, 0)",
      "ALTER TABLE $t RENAME COLUMN s.b TO c",
      "ALTER TABLE $t DROP COLUMN name",
      "ALTER TABLE $t ADD COLUMNS (name INT, s.b INT)",
      "ALTER TABLE $t ADD PARTITION FIELD p",
      "INSERT INTO $t SELECT 1, 7, named_struct('a', 1, 'c', 'x', 'b', 2), 0.5, 3, 4"
    )
    checkDecoded(s"SELECT *, to_json(s), _partition FROM $t")
    checkDecoded(s"SELECT id FROM $t WHERE p = 7 OR name IS NULL AND f < 3")
    assert(total(checkNative(sql(s"SELECT s.b FROM $t")), "hostSplits") > 0)
  }

  test("a column's default value") {
    val t = prepared(
      s"CREATE TABLE $$t USING iceberg ${properties(3, "copy-on-write")} AS SELECT id FROM range(5)")
    load(t).updateSchema().addColumn("color", Types.StringType.get, Literal.of("red")).commit()
    checkDecoded(s"SELECT * FROM $t WHERE color = 'red'")
    assert(sql(s"SELECT * FROM $t WHERE color = 'red'").collect().length == 5)
  }

  test("files without field ids are read by the name mapping") {
    val folder = table("imported", spark.sql(Rows), "p")
    val t = prepared(
      "CREATE TABLE $t USING iceberg PARTITIONED BY (p) AS SELECT * FROM imported LIMIT 0",
      s"CALL ice.system.add_files('$$t', '`parquet`.`$folder`')",
      "ALTER TABLE $t RENAME COLUMN name TO label",
      "ALTER TABLE $t RENAME COLUMN s.b TO c"
    )
    assert(total(checkDecoded(s"SELECT * FROM $t"), "scannedRows") == 30000)
  }

  test("a split that is handed back goes to Iceberg's reader, which applies its deletes") {
    val t = withDeletes(3)
    onSpark(sql(s"ALTER TABLE $t ADD COLUMN s.z INT"))
    assert(total(checkNative(sql(s"SELECT id, s.z FROM $t")), "hostSplits") > 0)
    assert(total(checkNative(sql(s"SELECT _row_id, s.z FROM $t")), "hostSplits") > 0)
  }

  test("a missing delete file fails as it does in Spark") {
    val t = withDeletes(2)
    load(t).io.deleteFile(
      onSpark(sql(s"SELECT file_path FROM $t.delete_files").head().getString(0)))
    val condition = onSpark(Answers.conditionOf(sql(s"SELECT id FROM $t"))).get
    Answers.compareErrors(spark, condition)(sql(s"SELECT id FROM $t")).assertNativeSoFar()
  }

  test("bytes come through the table's FileIO") {
    val t = "opaque.db.remote"
    sql(s"CREATE TABLE $t USING iceberg ${properties(2, "merge-on-read")} AS $Rows")
    sql(s"DELETE FROM $t WHERE id % 7 = 0")
    assert(total(checkDecoded(s"SELECT * FROM $t"), "deletedRows") == 4286)
  }

  test("a join's keys and Spark's runtime filters skip files") {
    table(
      "wanted",
      spark.range(0, 20).selectExpr("id + 40000 AS id", "CAST(id % 3 AS INT) AS p", "id AS n"))
    assert(
      total(
        checkDecoded(s"SELECT name FROM $v2 JOIN wanted USING (id)"),
        "filesSkippedByJoinFilters") > 0)
    assert(
      total(
        checkDecoded(s"SELECT count(*) FROM $v2 JOIN wanted USING (p) WHERE n = 1"),
        "scannedRows") < 11000)
  }

  test("a storage-partitioned join needs no shuffle") {
    val t = prepared(s"CREATE TABLE $$t USING iceberg PARTITIONED BY (bucket(4, id)) AS $Rows")
    withConf(
      "spark.sql.sources.v2.bucketing.enabled" -> "true",
      "spark.sql.iceberg.planning.preserve-data-grouping" -> "true",
      "spark.sql.autoBroadcastJoinThreshold" -> "-1"
    ) {
      val plan = checkDecoded(s"SELECT a.name, b.p FROM $t a JOIN $t b USING (id)")
      assert(plan.native[ShuffleExchangeExec].isEmpty, plan)
    }
  }

  test("what the engine cannot read falls back with a reason") {
    val orc = prepared(
      s"CREATE TABLE $$t USING iceberg TBLPROPERTIES ('write.format.default' = 'orc') AS $Rows")
    for {
      (query, reason) <- Seq(
        s"SELECT id FROM $orc" -> "in the format ORC",
        s"SELECT record_count FROM $v2.files" -> "metadata tables",
        s"SELECT id, _deleted FROM $v2" -> "the column _deleted",
        s"SELECT DISTINCT input_file_name() FROM $v2" -> "input_file_name"
      )
    } assert(checkAnswer(sql(query)).reasons.exists(_.contains(reason)), query)
  }
}
