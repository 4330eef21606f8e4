package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.sql.execution.datasources.v2.MergeRowsExec

class IcebergWriteSuite extends IcebergSuite {
  private val Rows =
    "SELECT id, CAST(id % 3 AS INT) AS p, concat('n', id) AS name FROM range(0, 3000, 1, 2)"

  for {
    layout <- Seq(
      "",
      "tag, bucket(3, id)",
      "months(at), truncate(2, k), years(day)",
      "days(at), truncate(1, text)")
  } test(s"CTAS and overwrite give Iceberg's files and metrics, partitioned by ($layout)") {
    edges()
    val twins = new Twins()
    val partitioned = if (layout.isEmpty) "" else s"PARTITIONED BY ($layout)"
    twins.write(s"CREATE TABLE $$t USING iceberg $partitioned AS SELECT * FROM edges")
    twins.compareStatistics()
    withConf("spark.sql.sources.partitionOverwriteMode" -> "dynamic") {
      twins.write("INSERT OVERWRITE $t SELECT * FROM edges WHERE id > 2000")
    }
    twins.write("INSERT INTO $t SELECT * FROM edges WHERE id * 2 < 0")
    twins.compare()
    twins.compareStatistics()
    twins.compareHistory()
  }

  test("every transform gives Iceberg's values") {
    edges()
    table(
      "early",
      spark.range(-3, 3).selectExpr("timestamp_micros(999999 + id - 86400000000) AS at"))
    val times = Seq("years", "months", "days", "hours").map(unit => s"ice.system.$unit(at)")
    val calls = times ++ Seq("years", "months", "days").map(unit => s"ice.system.$unit(day)") ++
      "id k text tag small wide day at bytes"
        .split(' ')
        .map(column => s"ice.system.bucket(1000, $column)") ++
      "id k text bytes".split(' ').map(column => s"ice.system.truncate(3, $column)")
    checkDecoded(s"SELECT ${calls.mkString(", ")} FROM edges")
    checkDecoded(s"SELECT at, ${times.mkString(", ")} FROM early")
  }

  test("odd values go to the partitions that Iceberg's writer gives them") {
    table(
      "odd",
      spark.sql("""SELECT id, string(unhex(elt(int(id % 3) + 1, 'c3414243', 'c3e282ac', '414243'))) AS s,
      double(elt(int(id % 2) + 1, '0', '-0.0')) AS d, CAST(-95 AS DECIMAL(4, 2)) AS m FROM range(0, 60, 1, 1)""")
    )
    def create(by: String) =
      s"CREATE TABLE $$t USING iceberg PARTITIONED BY ($by) AS SELECT * FROM odd"
    for (by <- Seq("truncate(2, s)", "bucket(999, s)", "d")) {
      val twins = new Twins()
      if (by == "d") twins.run(create(by), strict = false) else twins.write(create(by))
      twins.compare("SELECT string(partition), record_count FROM $t.files")
    }
    new Twins().fail(create("truncate(1000, m)"))
  }

  test("files end at the target size, in the table's sort order") {
    val twins = new Twins(
      "CREATE TABLE $t (id BIGINT, text STRING) USING iceberg TBLPROPERTIES " +
        "('write.target-file-size-bytes' = '1000000', 'write.parquet.compression-codec' = 'uncompressed')",
      "ALTER TABLE $t WRITE LOCALLY ORDERED BY text"
    )
    twins.write("INSERT INTO $t SELECT id, md5(string(id)) FROM range(0, 100000, 1, 1)")
    twins.compare("SELECT count(*), max(sort_order_id) FROM $t.files")
    twins.compare("SELECT * FROM $t WHERE text < '01'")
  }

  test("a row group of long strings does not narrow a file's bounds") {
    val twins = new Twins(
      "CREATE TABLE $t (text STRING) USING iceberg TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '1000')")
    twins.write(
      "INSERT INTO $t SELECT IF(id = 999, repeat('z', 5000), md5(string(id))) FROM range(0, 1000, 1, 1)")
    twins.compare("SELECT upper_bounds[1] FROM $t.files")
  }

  for (version <- Seq(2, 3); mode <- Seq("copy-on-write", "merge-on-read");
    partitioned = version == 2) {
    test(s"MERGE, UPDATE, DELETE and compaction: version $version, $mode") {
      val layout = if (partitioned) "PARTITIONED BY (p)" else ""
      val twins =
        new Twins(s"CREATE TABLE $$t USING iceberg $layout ${properties(version, mode)} AS $Rows")
      table(
        "changes",
        spark.range(2000, 4000, 3, 2).selectExpr("id", "CAST(id % 2 AS INT) AS p", "'new' AS name"))
      val merge = twins.write("""MERGE INTO $t t USING changes c ON t.id = c.id
        WHEN MATCHED AND c.id % 5 = 0 THEN DELETE WHEN MATCHED AND c.id % 7 > 0 THEN UPDATE SET *
        WHEN NOT MATCHED AND c.p = 1 THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.id < 9 THEN DELETE""")
      assert(merge.exists(_.native[MergeRowsExec].nonEmpty), merge)
      twins.write("UPDATE $t SET name = upper(name) WHERE id % 10 = 1")
      twins.run("DELETE FROM $t WHERE id % 10 = 2")
      twins.compareHistory()
      twins.write(
        "CALL ice.system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))")
      twins.compare()
      if (version == 3)
        twins.compare("SELECT id, _row_id, _last_updated_sequence_number FROM $t WHERE id < 3000")
      val errors = twins.fail(
        """MERGE INTO $t t USING (SELECT * FROM changes UNION ALL SELECT * FROM changes) c
        ON t.id = c.id WHEN MATCHED THEN UPDATE SET name = 'x'""")
      assert(errors.last == "MERGE_CARDINALITY_VIOLATION")
    }
  }

  for (version <- Seq(2, 3); order <- Seq("UNORDERED", "ORDERED BY text")) {
    test(s"merge-on-read gives Iceberg's files under an evolved layout: version $version, $order") {
      edges()
      val twins = new Twins(
        s"""CREATE TABLE $$t USING iceberg PARTITIONED BY (tag) ${properties(
            version,
            "merge-on-read")}
          AS SELECT * FROM edges""",
        "ALTER TABLE $t ADD PARTITION FIELD bucket(2, id)",
        s"ALTER TABLE $$t WRITE $order"
      )
      withConf("spark.sql.shuffle.partitions" -> "1") {
        twins.write("UPDATE $t SET tag = 'moved', k = k + 1 WHERE id % 3 = 0")
        twins.write(
          """MERGE INTO $t t USING (SELECT * FROM edges WHERE id % 5 = 0) c ON t.id = c.id * 2
          WHEN MATCHED AND c.flag THEN DELETE WHEN MATCHED THEN UPDATE SET text = c.tag
          WHEN NOT MATCHED THEN INSERT *""")
        twins.write(
          "MERGE INTO $t t USING (SELECT * FROM range(9)) c ON t.id = c.id WHEN MATCHED THEN DELETE")
      }
      twins.compare()
      twins.compareHistory()
      twins.compareStatistics()
      twins.compare("SELECT spec_id, partition, record_count FROM $t.delete_files")
    }
  }

  test("compaction sorts and Z-orders") {
    val twins = new Twins(s"CREATE TABLE $$t USING iceberg AS $Rows")
    for (order <- Seq("name DESC", "zorder(id, name)")) {
      twins.write(s"""CALL ice.system.rewrite_data_files(table => '$$t', strategy => 'sort',
        sort_order => '$order', options => map('rewrite-all', 'true'))""")
      twins.compare("SELECT id, _pos FROM $t")
    }
  }

  test("a property that the engine lacks leaves the files to Iceberg's writer") {
    val twins = new Twins()
    val plans = twins.run(
      s"""CREATE TABLE $$t USING iceberg
        TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.id' = 'true') AS $Rows""",
      strict = false)
    assert(plans.flatMap(_.reasons).exists(_.contains("bloom-filter-enabled")), plans)
    twins.compareStatistics()
  }
}
