package org.apache.spark.sql.accel.table.iceberg

import org.apache.iceberg.spark.actions.SparkActions

import org.apache.spark.sql.accel.search.RandomSearches

class IcebergSearchSuite extends IcebergSuite with RandomSearches {
  test("random searches give Spark's answers between changes, and the index is no orphan") {
    val t = newName()
    def run(statements: String*) = () => statements.foreach(sql)
    checkSearches(t, spark.table(t), RandomSearches.Seed + 2)(
      run(s"""CREATE TABLE $t USING iceberg ${properties(2, "merge-on-read")}
        AS SELECT *, string(id) AS other FROM more"""),
      run(s"DELETE FROM $t WHERE id % 3 = 0", s"INSERT INTO $t SELECT *, string(id) FROM more"),
      run(
        s"ALTER TABLE $t RENAME COLUMN text TO old",
        s"ALTER TABLE $t RENAME COLUMN other TO text",
        s"ALTER TABLE $t ALTER COLUMN n TYPE BIGINT")
    )
    val cleanUp = SparkActions.get(spark).deleteOrphanFiles(load(t))
    cleanUp.olderThan(System.currentTimeMillis + 1000).execute()
    assert(buildIndex(t).getAs[Long]("indexed") == 0)
  }
}
