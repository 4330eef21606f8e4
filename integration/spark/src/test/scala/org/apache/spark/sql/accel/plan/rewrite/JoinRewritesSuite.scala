package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/** The rewrites that look past one join fire where they should, and can each be turned off. */
class JoinRewritesSuite extends AccelSuite {
  private val Rows = 50000L
  private val Tickets = StructType.fromDDL("ticket bigint")

  /** Sales are made in 1,000 stores, which lie in 50 cities of 10 countries. */
  private lazy val tables: Unit = {
    val store = "if(id % 97 = 0, null, id % 1000) AS store"
    val sales = Seq("id", "id DIV 5 AS ticket", store, "xxhash64(id) AS v", "int(id % 7) AS n")
    table("sales", spark.range(0, Rows, 1, 2).selectExpr(sales: _*))
    table("tickets", spark.range(0, Rows / 5, 1, 2).selectExpr("id AS ticket", "xxhash64(id) AS w"))
    table("stores", spark.range(0, 1000, 1, 1).selectExpr("id AS store", "id % 50 AS city"))
    table("cities", spark.range(0, 50, 1, 1).selectExpr("id AS city", "id % 10 AS country"))
    table("countries", spark.range(0, 10, 1, 1).selectExpr("id AS country", "id * id AS code"))
    spark.sql("CREATE TEMP VIEW few AS SELECT * FROM stores WHERE city = 0")
  }

  /** Runs `body` with the two largest tables counting as large, and no broadcast but by a hint. */
  private def large[T](settings: (String, String)*)(body: => T): T = {
    tables
    val sizes = Seq(
      SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> "64k",
      SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "1")
    withConf(sizes ++ settings: _*)(body)
  }

  private def run(sql: String, settings: (String, String)*): ExecutedPlan =
    large(settings: _*)(checkNative(spark.sql(sql)))

  private def without(rewrite: String) = AccelConf.DisabledRewrites.key -> rewrite

  private val BroadcastsSmallStages = SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD.key -> "60k"

  private def shuffled(plan: ExecutedPlan): Seq[BigInt] =
    plan.all[AccelShuffleExchangeExec].flatMap(_.runtimeStatistics.rowCount)

  private def scanned(plan: ExecutedPlan): Seq[Long] =
    plan.native[FileSourceScanExec].map(_.metrics("numOutputRows").value)

  private def mostScanned(sql: String, settings: (String, String)*): Long =
    scanned(run(sql, settings: _*)).max

  test("the aggregate of a correlated subquery reads only the keys of the outer rows") {
    val query = """SELECT /*+ BROADCAST(few) */ s.id FROM sales s JOIN few USING (store)
      WHERE n < (SELECT avg(n) FROM sales WHERE ticket = s.ticket)"""
    assert(mostScanned(query) < Rows / 8)
    assert(mostScanned(query, BroadcastsSmallStages) < Rows / 8)
    assert(mostScanned(query, without("ShuffleJoinFilters")) > Rows / 2)
  }

  test("the inner sides of a semi and an anti join read only the keys of the outer rows") {
    val query = """SELECT /*+ BROADCAST(few) */ s.id FROM sales s JOIN few USING (store)
      WHERE EXISTS (SELECT 1 FROM sales WHERE ticket = s.ticket AND n <> s.n)
      AND NOT EXISTS (SELECT 1 FROM sales WHERE ticket = s.ticket AND v > s.v AND n > 2)"""
    assert(mostScanned(query) < Rows / 8)
  }

  test("a shuffle below another is held, and each still becomes a stage of its own") {
    val plan =
      run("SELECT id, w FROM sales LEFT JOIN tickets USING (ticket) JOIN few USING (store)")
    assert(shuffled(plan).max < Rows / 4, plan)
    assert(plan.nodes.count(_.nodeName == "ShuffleQueryStage") >= shuffled(plan).size, plan)
  }

  test("two shuffles that could each filter the other do not wait for each other") {
    def side(n: Int) = s"""(SELECT store, count(*) AS c$n FROM sales
      JOIN (SELECT ticket FROM tickets WHERE w % 2 = $n) USING (ticket) WHERE v IS NOT NULL OR n = $n
      GROUP BY store)"""
    val plan = run(s"SELECT * FROM ${side(0)} JOIN ${side(1)} USING (store)")
    assert(plan.nodes.count(_.nodeName == "ShuffleQueryStage") >= shuffled(plan).size, plan)
  }

  private def snowflake(first: String, second: String) =
    s"""SELECT /*+ BROADCAST(stores, cities, c) */ id, w, city FROM sales LEFT JOIN tickets USING (ticket)
      JOIN stores USING (store) $first cities USING (city)
      $second (SELECT * FROM countries WHERE code = 9) c USING (country)"""

  test("a filter passes along a chain of broadcasts, each of which is made once") {
    val plan = run(snowflake("JOIN", "JOIN"))
    assert(scanned(plan).size == 5 && scanned(plan).max < Rows / 4, plan)
    assert(mostScanned(snowflake("JOIN", "JOIN"), without("ChainedJoinFilters")) > Rows / 2)
  }

  for (join <- Seq("LEFT JOIN", "ANTI JOIN")) {
    test(s"a chain ends at a $join") {
      assert(mostScanned(snowflake("JOIN", join)) > Rows / 2)
    }
  }

  test("a chain leaves the partitions alone if the query observes them") {
    val query = s"SELECT *, spark_partition_id() FROM (${snowflake("JOIN", "JOIN")})"
    val coalescing = Seq(
      SQLConf.SHUFFLE_PARTITIONS.key -> "8",
      SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE.key -> "32k")
    val plan = large(coalescing: _*)(checkAnswer(spark.sql(query)))
    assert(scanned(plan).max > Rows / 2, plan)
  }

  private val BigTickets = "SELECT ticket FROM sales GROUP BY ticket HAVING max(v) % 200 = 0"
  private val Having = s"SELECT * FROM tickets WHERE ticket IN ($BigTickets)"

  test("the groups that pass a HAVING are broadcast once they prove few") {
    val (on, off) =
      (
        run(Having, BroadcastsSmallStages),
        run(Having, BroadcastsSmallStages, without("StageAfterHaving")))
    assert(on.native[BroadcastHashJoinExec].size == 1 && on.native[SortMergeJoinExec].isEmpty, on)
    assert(off.native[SortMergeJoinExec].size == 1, off)
  }

  test("a join with a HAVING keeps its order if the rows are written") {
    val path = tempPath()
    large(BroadcastsSmallStages) {
      spark
        .sql(Having.replace("tickets", "(SELECT 9999 - ticket AS ticket FROM tickets)"))
        .write
        .parquet(path)
    }
    for (file <- spark.read.parquet(path).inputFiles) {
      val tickets = spark.read.parquet(file).collect().map(_.getLong(0)).toSeq
      assert(tickets.size > 1 && tickets == tickets.sorted)
    }
  }

  /** Unfiltered, each side of the join on `ticket` is too large to broadcast. */
  private val Thinned = Map(
    "a broadcast" -> """SELECT /*+ BROADCAST(few) */ ticket, v, w
      FROM (SELECT 9999 - ticket AS ticket, store, v FROM sales) JOIN tickets USING (ticket)
      JOIN few USING (store)""",
    "a chain of broadcasts" -> """SELECT /*+ BROADCAST(stores, cities) */ ticket, v, w
      FROM (SELECT 9999 - ticket AS ticket, store, v FROM sales) JOIN stores USING (store)
      JOIN (SELECT 9999 - ticket AS ticket, w FROM tickets) USING (ticket)
      JOIN cities USING (city) WHERE country = 1 AND cities.city < 10""",
    "a shuffle" -> """SELECT ticket, v, w
      FROM (SELECT 9999 - ticket AS ticket, v FROM sales) JOIN
        (SELECT 9999 - ticket AS ticket, repeat(string(w), 40) AS w FROM tickets WHERE w % 50 = 0)
      USING (ticket)"""
  )

  for ((source, query) <- Thinned) {
    test(s"the keys of $source do not turn a merge join whose order is kept into a broadcast") {
      def partitions(accel: Boolean, keep: DataFrame => DataFrame) =
        large(BroadcastsSmallStages, AccelConf.Enabled.key -> accel.toString) {
          keep(spark.sql(query)).rdd.map(_.getLong(0)).glom().collect().toSeq.map(_.toSeq)
        }
      def written(rows: DataFrame) = {
        val path = tempPath()
        rows.write.parquet(path)
        spark.read.parquet(path).inputFiles.map(spark.read.parquet(_)).reduce(_.union(_))
      }
      def planned(rows: DataFrame) = {
        rows.queryExecution.executedPlan
        spark.createDataFrame(rows.queryExecution.toRdd.map(r => Row(r.getLong(0))), Tickets)
      }
      for (keep <- Seq(written _, planned _); accel <- Seq(false, true)) {
        val kept = partitions(accel, keep)
        assert(kept.flatten.size > 100 && kept.forall(p => p == p.sorted), s"accel: $accel")
      }
      assert(run(query, BroadcastsSmallStages).nodes.exists(JoinFilters.isFilter))
    }
  }

  private def usedTwice(total: String, again: String) =
    s"""WITH totals AS (SELECT store, $total AS total FROM sales WHERE n > 1 GROUP BY store)
      SELECT store, total FROM totals JOIN stores USING (store) $again"""

  private val InSubquery = "WHERE total < (SELECT max(total) FROM totals)"

  for (again <- Seq(InSubquery, "UNION ALL SELECT * FROM totals")) {
    test(s"an aggregate is computed once for a join and for: $again") {
      val query = usedTwice("sum(n * 1.5)", again)
      assert(scanned(run(query)).size == 2)
      assert(scanned(run(query, without("ShareAggregates"))).size == 3)
    }
  }

  test("a shared aggregate drops the null group for the use that asks") {
    val totals = "SELECT store, count(*) FROM sales GROUP BY store"
    val plan = run(s"SELECT * FROM ($totals) WHERE store IS NOT NULL UNION ALL $totals")
    assert(scanned(plan).size == 1, plan)
  }

  test("an aggregate is not shared if it could fail on a row that Spark never reads") {
    val plan = run(usedTwice("sum(100 DIV n)", InSubquery))
    assert(scanned(plan).size == 3, plan)
  }
}
