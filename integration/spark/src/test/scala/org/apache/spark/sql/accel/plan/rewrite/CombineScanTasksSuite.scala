package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.rescue.RescuingSuite
import org.apache.spark.sql.internal.SQLConf

/** A scan of twelve files, for which Spark plans twelve tasks, on two cores. */
class CombineScanTasksSuite extends RescuingSuite {
  private val Grouped = "SELECT k, count(*) FROM wide GROUP BY k"

  private lazy val wide: Unit = {
    val columns = Seq("id % 7 AS k", "id AS a", "-id AS b", "id * 2 AS c", "string(id) AS s")
    table("wide", spark.range(0, 1200, 1, 12).selectExpr(columns: _*))
    spark.conf.set(SQLConf.FILES_OPEN_COST_IN_BYTES.key, "128m")
  }

  private def tasks(query: String, settings: (String, String)*): Int = withConf(settings: _*) {
    wide
    assert(rescuesOf(checkNative(spark.sql(query))).isEmpty)
    mostTasks(spark.sql(query).collect())
  }

  test("the fewer columns a scan reads, the fewer tasks it has") {
    assert(tasks(Grouped) == 4)
    assert(tasks("SELECT k, max(a), max(b) FROM wide GROUP BY k") == 6)
    assert(tasks("SELECT k, max(a), max(b), max(c), count(s) FROM wide GROUP BY k") == 12)
  }

  test("tasks stay apart if the query could tell, or if the user has sized them") {
    assert(tasks("SELECT percentile_approx(a, 0.5, 10) FROM wide") == 12)
    assert(tasks("SELECT max(p) FROM (SELECT spark_partition_id() AS p FROM wide)") == 12)
    assert(tasks("SELECT k FROM wide") == 12)
    assert(tasks(Grouped, SQLConf.FILES_MAX_PARTITION_BYTES.key -> "128m") == 12)
    assert(tasks(Grouped, AccelConf.DisabledRewrites.key -> "CombineScanTasks") == 12)
    assert(mostTasks(spark.sql(Grouped).write.parquet(tempPath())) == 12)
  }

  test("three tasks for two cores become four, also in a rescue") {
    val all = spark.range(0, 8000, 1, 8).selectExpr("id % 7 AS k", "xxhash64(id) AS a")
    table("eight", all)
    val query = "SELECT k, max(a) FROM eight GROUP BY k"
    wide
    // Each file counts as 50 MB, and Spark closes a task once it has over 128.
    val threeTasks = SQLConf.FILES_OPEN_COST_IN_BYTES.key -> "50m"
    assert(tasks(query, threeTasks, AccelConf.DisabledRewrites.key -> "CombineScanTasks") == 3)
    assert(tasks(query, threeTasks) == 4)
    withConf(threeTasks)(assert(rescuesWith("PANIC,1,3")(checkAnswer(spark.sql(query))).nonEmpty))
  }

  test("a rescue reads the splits of the combined task") {
    wide
    assert(rescuesWith("PANIC,1,2")(checkAnswer(spark.sql(Grouped))).nonEmpty)
  }
}
