package org.apache.spark.sql.accel.scan

import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}

/** Checks, by the scan's metrics, that pruning skips the data that a query does not need. */
class SkippingSuite extends ScanSuite {

  /** Six years of sales in the order of their days, as Spark writes them by default. */
  private lazy val salesBytes: Long = {
    val day = "DATE'2018-01-01' + int(id * 2191 div 2000000) AS day"
    val sales =
      rows(2000000, day, "pmod(hash(id), 5000) AS item", "rand(1) AS price", "struct(id) AS ticket")
    parquetFiles(table("sales", sales)).map(_.length).sum
  }

  test("a join to one month reads under 5% of a table that is sorted by date") {
    val size = salesBytes
    val days = rows(2191, "DATE'2018-01-01' + int(id) AS day")
    table("days", days.selectExpr("day", "year(day) AS y", "month(day) AS m"))
    val plan = checkDecoded(sql("""SELECT sum(item), max(price), max(ticket.id)
      FROM sales JOIN days USING (day) WHERE y = 2021 AND m = 3"""))
    info(s"${total(plan, "bytesRead")} of $size bytes")
    assert(total(plan, "bytesRead") < size / 20)
    for (metric <- Seq(
        "pagesSkippedByPageIndex",
        "rowsSkippedByPageIndex",
        "rowsRemovedByJoinFilters")) {
      assert(total(plan, metric) > 0, metric)
    }
  }

  test("several joins filter one scan") {
    assert(salesBytes > 0)
    val plan = checkDecoded(sql("""SELECT count(*) FROM sales
      JOIN (SELECT DATE'2020-02-02' + int(id) * 7 AS day FROM range(4)) USING (day)
      JOIN (SELECT int(id) * 50 AS item FROM range(100)) USING (item)"""))
    val passed = total(plan, "numOutputRows")
    assert(passed > 0 && passed < 2000000 * 4 / 2191 / 25, plan)
  }

  test("a field of a struct skips as a column does, and the task counts what is read") {
    val size = salesBytes
    val counted = new AtomicLong
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
        counted.addAndGet(end.taskMetrics.inputMetrics.bytesRead)
    }
    def query = sql("SELECT price FROM sales WHERE ticket.id = 1234567")
    val read = total(checkDecoded(query), "bytesRead")
    assert(read < size / 20)
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    try {
      query.collect()
      spark.sparkContext.listenerBus.waitUntilEmpty()
    } finally spark.sparkContext.removeSparkListener(listener)
    assert(counted.get == read)
  }

  /** 100 row groups. One row, near the end, has no serial number. */
  private lazy val parts = withConf(
    groupsOf(1000) ++ Seq(
      "parquet.bloom.filter.enabled#code" -> "true",
      "parquet.bloom.filter.expected.ndv#code" -> "1000"): _*) {
    val kind = "element_at(array('a', if(id < 1000, 'm', 'n'), 'z'), int(id % 3 + 1)) AS kind"
    spark.read.parquet(
      table("parts", rows(100000, "nullif(id, 98765) AS serial", "md5(string(id)) AS code", kind)))
  }

  test("a lookup on a column with Bloom filters reads under 5% of the row groups") {
    val plan = checkDecoded(parts.where("code = md5('54321')"))
    info(s"${total(plan, "rowGroupsRead")} of 100 row groups")
    assert(total(plan, "rowGroupsRead") < 5)
    val skipped = Seq("BloomFilters", "Statistics").map(by => total(plan, s"rowGroupsSkippedBy$by"))
    assert(skipped.sum + total(plan, "rowGroupsRead") == 100 && skipped.head > 90)
  }

  test("statistics and dictionaries skip files and row groups") {
    val none = checkDecoded(parts.where("serial < 0"))
    assert(total(none, "filesSkippedByStatistics") > 0)
    assert(total(none, "rowsSkippedByStatistics") == 100000)
    assert(total(checkDecoded(parts.where("kind = 'm'")), "rowGroupsSkippedByDictionaries") == 99)
  }

  test("a top-k skips what lies past its threshold, but not nulls that sort first") {
    withConf("spark.sql.files.minPartitionNum" -> "1") {
      val plan = checkDecoded(parts.orderBy("serial").limit(3))
      assert(total(plan, "rowGroupsSkippedByJoinFilters") > 90)
    }
  }
}
