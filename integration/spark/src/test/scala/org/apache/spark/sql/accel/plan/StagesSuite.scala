package org.apache.spark.sql.accel.plan

import org.apache.spark.{SparkEnv, SparkException}
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.shim.ShuffleManagers
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.execution.exchange.{
  BroadcastExchangeExec,
  ReusedExchangeExec,
  ShuffleExchangeExec
}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}

/** What Spark does between stages keeps working: reuse, pruning, adaptive execution, row order. */
class StagesSuite extends AccelSuite {
  private val NoBroadcasts = "spark.sql.autoBroadcastJoinThreshold" -> "-1"

  private lazy val session = {
    val facts = spark.range(0, 20000, 1, 2)
    table(
      "facts",
      facts.selectExpr("id", "if(id < 15000, 0, id % 50) AS k", "id % 5 AS day"),
      "day")
    table(
      "days",
      spark.range(0, 50, 1, 1).selectExpr("int(id) AS day", "id AS k", "id % 25 AS kind"))
    spark
  }

  private def sql(text: String) = session.sql(text)

  private def testBothWays(name: String)(body: => Unit): Unit =
    for (adaptive <- Seq(true, false)) {
      test(s"$name, adaptive=$adaptive")(
        withConf("spark.sql.adaptive.enabled" -> s"$adaptive")(body))
    }

  private def metric(nodes: Seq[SparkPlan], key: String) =
    nodes.flatMap(_.metrics.get(key)).map(_.value)

  testBothWays("equal exchanges are reused, and different ones are not") {
    def selfJoin(other: String) = withConf(NoBroadcasts) {
      checkNative(sql(s"""SELECT * FROM (SELECT k, sum(id + 1) FROM facts GROUP BY k) a
        JOIN (SELECT k, $other FROM facts GROUP BY k) b ON a.k = b.k"""))
    }
    assert(selfJoin("sum(id + 1)").all[ReusedExchangeExec].size == 1)
    assert(selfJoin("sum(id + 2)").all[ReusedExchangeExec].isEmpty)
    assert(selfJoin("try_sum(id + 1)").all[ReusedExchangeExec].isEmpty)
  }

  private val Lists = "SELECT k, collect_list(if(k = 7, null, id)) AS ids FROM facts GROUP BY k"

  test("a lone collect_list shuffles arrays, which both sides of a join may read") {
    val plan =
      withConf(NoBroadcasts)(checkNative(sql(s"SELECT * FROM ($Lists) JOIN ($Lists) USING (k)")))
    val shuffled = plan.native[ShuffleExchangeExec].map(_.output.last.dataType.simpleString)
    assert(shuffled == Seq("array<bigint>") && plan.all[ReusedExchangeExec].size == 1, plan)
  }

  test("a lone collect_list shuffles arrays above pruning, a subquery and another stage too") {
    val plan = checkNative(sql("""SELECT n, sort_array(collect_list(k)) FROM (
      SELECT facts.k, count(*) + (SELECT max(kind) FROM days) AS n
      FROM facts JOIN days USING (day) WHERE kind = 3 GROUP BY 1) GROUP BY n"""))
    assert(plan.native[GenerateExec].size == 1, plan)
  }

  for (operator <- Seq("ObjectHashAggregate", "Exchange", "Generate")) {
    test(s"a collect_list keeps Spark's buffers if Spark would run its $operator") {
      val plan = withConf("spark.accel.disabledOperators" -> operator) {
        checkAnswer(sql("SELECT id div 3, collect_list(id) FROM range(0, 900, 1, 10) GROUP BY 1"))
      }
      assert(plan.all[GenerateExec].isEmpty && plan.native[GenerateExec].isEmpty, plan)
    }
  }

  testBothWays("equal subqueries are reused") {
    val most = "(SELECT max(kind) FROM days)"
    val plan = checkNative(sql(s"SELECT id + $most FROM facts WHERE k > $most"))
    assert(plan.all[ReusedSubqueryExec].nonEmpty && plan.all[SubqueryExec].size == 1, plan)
  }

  testBothWays("partitions are pruned by the join's own broadcast") {
    val plan = checkNative(sql("SELECT sum(id) FROM facts JOIN days USING (day) WHERE kind = 3"))
    assert(metric(plan.native[FileSourceScanExec], "numPartitions") == Seq(1), plan)
    assert(plan.native[BroadcastExchangeExec].size == 1, plan)
  }

  testBothWays("a query may end in an exchange") {
    val plan = checkNative(session.table("days").repartition(4, session.table("days")("kind")))
    assert(metric(plan.native[ShuffleExchangeExec], "numPartitions") == Seq(4))
  }

  testBothWays("a merge join needs no sorts, unless something relies on its order") {
    withConf(NoBroadcasts) {
      val join = "SELECT id, facts.k FROM facts JOIN days ON facts.k = days.k"
      assert(checkNative(sql(join)).native[SortExec].isEmpty)

      val window = checkAnswer(sql(s"SELECT id, count(*) OVER (PARTITION BY k) FROM ($join)"))
      assert(
        window.native[SortMergeJoinExec].size == 1 && window.native[SortExec].size == 1,
        window)

      // Spark removes this sort as redundant.
      val sorted = checkNative(sql(s"SELECT k FROM ($join) SORT BY k"), ordered = true)
      assert(sorted.native[SortExec].size == 1, sorted)
    }
  }

  testBothWays("a merge join that stays with Spark keeps its sorts") {
    withConf(NoBroadcasts) {
      val plan = checkAnswer(sql("""SELECT id FROM facts JOIN days
        ON facts.k = days.k AND soundex(string(id)) COLLATE UTF8_LCASE > string(kind)"""))
      assert(plan.native[SortMergeJoinExec].size == 1, plan)
      spark.udf.register("same", (id: Long) => id)
      val refused = withConf("spark.accel.hostExpressions" -> "false") {
        checkAnswer(sql("""SELECT id FROM facts JOIN days
          ON facts.k = days.k AND same(id) > kind"""))
      }
      assert(refused.all[SortMergeJoinExec].size == 1, refused)
      assert(refused.all[SortExec].size + refused.native[SortExec].size == 2, refused)
    }
  }

  test("skewed partitions are split") {
    val plan = withConf(
      NoBroadcasts,
      "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes" -> "100",
      "spark.sql.adaptive.skewJoin.skewedPartitionFactor" -> "1.5",
      "spark.sql.adaptive.advisoryPartitionSizeInBytes" -> "100"
    ) {
      checkNative(sql("SELECT id, kind FROM facts LEFT JOIN days USING (k)"))
    }
    assert(plan.all[AQEShuffleReadExec].exists(_.hasSkewedPartition), plan)
  }

  test("a merge join turns into a broadcast join that reads its shuffles locally") {
    val plan = withConf(NoBroadcasts, "spark.sql.adaptive.autoBroadcastJoinThreshold" -> "10k") {
      checkNative(sql("SELECT id, kind FROM facts JOIN days USING (k)"))
    }
    assert(plan.native[BroadcastHashJoinExec].size == 1, plan)
    assert(plan.all[AQEShuffleReadExec].exists(_.isLocalRead), plan)
  }

  test("a shuffle reports the rows and the size that Spark's would") {
    def statistics(enabled: Boolean) = withConf("spark.accel.enabled" -> s"$enabled") {
      val frame = sql("SELECT id, string(k) FROM facts DISTRIBUTE BY id")
      frame.collect()
      new ExecutedPlan(frame.queryExecution.executedPlan)
        .all[exchange.ShuffleExchangeLike]
        .map(_.runtimeStatistics)
    }
    val (Seq(expected), Seq(actual)) = (statistics(false), statistics(true)): @unchecked
    assert(actual.rowCount == expected.rowCount)
    assert((actual.sizeInBytes.toDouble / expected.sizeInBytes.toDouble - 1).abs < 0.2)
  }

  test("range partitions are balanced") {
    def ranges = session.table("facts").repartitionByRange(4, session.table("facts")("id"))
    checkNative(ranges)
    val sizes = ranges.rdd.mapPartitions(rows => Iterator(rows.size)).collect()
    assert(sizes.length == 4 && sizes.forall(size => size > 3500 && size < 6500), sizes.toSeq)
  }

  for ((keys, key, leastPartitions) <- Seq(
      ("differ early", "concat(md5(string(id)), repeat('x', 400000))", 190),
      ("share a long prefix", "concat(repeat('x', 400000), md5(string(id)))", 8))) {
    test(s"range bounds fit in a plan when long keys $keys") {
      val query = sql(s"""SELECT right(s, 32), left(s, 32), spark_partition_id() FROM
        (SELECT /*+ REPARTITION_BY_RANGE(200, s) */ s FROM (SELECT $key AS s FROM range(200)))""")
      val rows = query.collect().map(row => (row.getString(0) + row.getString(1), row.getInt(2)))
      new ExecutedPlan(query.queryExecution.executedPlan).assertNative()
      val partitions = rows.sortBy(_._1).map(_._2).toSeq
      assert(partitions.size == 200 && partitions == partitions.sorted)
      assert(partitions.distinct.size >= leastPartitions)
    }
  }

  test("a shuffle's files are deleted with it") {
    val plan = checkNative(sql("SELECT k, count(*) FROM facts GROUP BY k"))
    val id = plan.all[AccelShuffleExchangeExec].head.dependencyId
    def files = SparkEnv.get.blockManager.diskBlockManager
      .getAllFiles()
      .filter(_.getName.startsWith(s"shuffle_${id}_"))
    assert(files.nonEmpty)
    ShuffleManagers.blocking.unregisterShuffle(id)
    assert(files.isEmpty)
  }

  test("a broadcast obeys Spark's limit on size") {
    withConf("spark.sql.maxBroadcastTableSize" -> "100") {
      val error =
        intercept[SparkException](sql("SELECT id FROM facts JOIN days USING (k)").collect())
      assert(error.getMessage.contains("Cannot broadcast the table that is larger than"))
    }
  }
}
