package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.search.RandomSearches

class DeltaSearchSuite extends DeltaSuite with RandomSearches {
  test("random searches give Spark's answers between changes, and VACUUM keeps the index") {
    val t = newName()
    def run(statements: String*) = () => statements.foreach(sql)
    checkSearches(t, spark.table(t), RandomSearches.Seed + 1)(
      run(s"""CREATE TABLE $t USING delta TBLPROPERTIES ($Vectors,
        'delta.columnMapping.mode' = 'name') AS SELECT *, string(id) AS other FROM more"""),
      run(s"DELETE FROM $t WHERE id % 3 = 0", s"INSERT INTO $t SELECT *, string(id) FROM more"),
      run(Seq("text TO old", "other TO text").map(s"ALTER TABLE $t RENAME COLUMN " + _): _*)
    )
    withConf(
      "spark.databricks.delta.retentionDurationCheck.enabled" -> "false",
      "spark.sql.sources.parallelPartitionDiscovery.parallelism" -> "1") {
      assert(sql(s"VACUUM $t RETAIN 0 HOURS DRY RUN").isEmpty)
    }
    assert(buildIndex(snapshot(t).deltaLog.dataPath.toString).getAs[Long]("indexed") == 0)
  }
}
