package org.apache.spark.sql.accel.plan

import java.io.File

import org.apache.spark.sql.{DataFrame, Encoders, Row}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution.SortExec
import org.apache.spark.sql.execution.aggregate.SortAggregateExec
import org.apache.spark.sql.execution.exchange.{ReusedExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.SortMergeJoinExec
import org.apache.spark.sql.functions.{col, monotonically_increasing_id, rand, spark_partition_id}

/** Rows have Spark's order and partitions wherever a query can observe them, and only there. */
class ObservedOrderSuite extends AccelSuite {

  /** `k` is unique, and in no order. `g` repeats, and has nulls. */
  private lazy val tables = {
    val columns =
      Seq("id", "id * 611 % 2000 AS k", "nullif(id % 7, 3) AS g", "md5(string(id)) AS s")
    table("a", spark.range(0, 2000, 1, 2).selectExpr(columns: _*))
    table("b", spark.range(0, 1500, 1, 2).selectExpr("id * 77 % 1500 + 700 AS k", "id % 5 AS h"))
  }

  private def sql(text: String): DataFrame = {
    tables
    spark.sql(text)
  }

  private def joined = sql("SELECT /*+ MERGE(b) */ id, s, h FROM a JOIN b USING (k)")
  private def roundRobin = sql("SELECT * FROM a").repartition(4)

  private def numbered(rows: DataFrame) = rows.select(col("*"), monotonically_increasing_id())

  private def partitions(rows: DataFrame): Seq[Seq[Row]] =
    rows.rdd.glom().collect().map(_.toSeq).toSeq

  private def checkSame[T](observe: => T): Unit = {
    val expected = withConf(AccelConf.Enabled.key -> "false")(observe)
    val isSame = observe == expected
    assert(isSame, "Accel and Spark differ.")
  }

  /** The rows of each file, in the order of the tasks that wrote them. */
  private def files(rows: DataFrame): Seq[Seq[Row]] = {
    val path = tempPath()
    rows.write.parquet(path)
    val written = new File(path).listFiles().map(_.getPath).filter(_.endsWith(".parquet")).sorted
    written.toSeq.map(spark.read.schema(rows.schema).parquet(_).collect().toSeq)
  }

  private def testBothWays(name: String)(body: => Unit): Unit =
    for (adaptive <- Seq(true, false)) {
      test(s"$name, adaptive=$adaptive")(
        withConf("spark.sql.adaptive.enabled" -> s"$adaptive")(body))
    }

  testBothWays("ids, random numbers and samples above a merge join are Spark's") {
    val plan = checkAnswer(numbered(joined).withColumn("r", rand(3)))
    assert(plan.reasons.exists(_.contains("depends on the order of this operator's rows")), plan)
    checkAnswer(joined.sample(0.1, 5))
    checkAnswer(numbered(joined.repartition(2, col("h"))))
  }

  test("ids and samples are Spark's where adaptive execution cuts partitions by size") {
    withConf(
      "spark.sql.shuffle.partitions" -> "20",
      "spark.sql.adaptive.advisoryPartitionSizeInBytes" -> "16k",
      "spark.sql.adaptive.coalescePartitions.minPartitionSize" -> "1k"
    ) {
      checkAnswer(joined.randomSplit(Array(0.7, 0.3), 7).head)
      checkAnswer(joined.select(col("id"), spark_partition_id()))
    }
  }

  for ((name, query) <- Seq(
      "a broadcast join's matches" -> "SELECT /*+ BROADCAST(b) */ id, b.k FROM a JOIN b ON id = h",
      "a hash aggregate's groups" -> "SELECT k % 300, count(*) FROM a GROUP BY 1",
      "a sort aggregate's groups" -> "SELECT max(s) FROM a GROUP BY k % 300",
      "an object aggregate's groups" -> "SELECT k % 500, collect_list(id) FROM a GROUP BY 1",
      "a sort's ties beside null keys" -> "SELECT id, g FROM a SORT BY g",
      "a top-k's ties" -> "SELECT id, g FROM a ORDER BY g DESC LIMIT 50",
      "an unpivot's rows" -> "SELECT * FROM a UNPIVOT (v FOR name IN (k, g))",
      "a window's rows" -> "SELECT id, row_number() OVER (PARTITION BY g ORDER BY k % 3) FROM a"
    )) {
    test(s"$name get Spark's ids")(checkAnswer(numbered(sql(query))))
  }

  test("a sort aggregate that yields its keys stays native, with a sort after it") {
    def groups = sql("SELECT k % 300 AS key, max(s) FROM a GROUP BY 1")
    val plan = checkNative(groups.limit(20), ordered = true)
    assert(plan.native[SortAggregateExec].size == 2 && plan.native[SortExec].size == 1, plan)
  }

  test("a limit takes the rows of a join that Spark's does") {
    checkAnswer(joined.limit(10), ordered = true)
    for (on <- Seq("id = h", "string(id) = string(h)", "id + 3 > h")) {
      checkNative(sql(s"SELECT /*+ BROADCAST(b) */ b.k FROM a JOIN b ON $on LIMIT 9"), true)
    }
  }

  test("first and collect_list see the rows of a merge join in the order of its keys") {
    checkNative(sql("""SELECT /*+ MERGE(b) */ h, first(id), collect_list(k)
      FROM a JOIN b USING (k) GROUP BY h"""))
  }

  testBothWays("round robin distributes rows as Spark does for whatever observes it") {
    checkAnswer(roundRobin.randomSplit(Array(0.7, 0.3), 7).head)
    checkAnswer(roundRobin.select(col("id"), spark_partition_id()))
    checkAnswer(roundRobin.limit(5))
    checkAnswer(roundRobin.mapPartitions(_.take(2).map(_.getLong(0)))(Encoders.scalaLong).toDF())
    checkSame(partitions(roundRobin))
    checkSame(files(roundRobin))
  }

  testBothWays("files, RDDs and caches have the rows of a merge join in the order of its keys") {
    checkSame(files(joined))
    checkSame(files(sql("SELECT /*+ MERGE(b) */ * FROM a FULL JOIN b USING (k)").repartition(1)))
    checkSame(partitions(joined.localCheckpoint()))
    checkSame {
      val cached = joined.cache()
      try partitions(cached)
      finally cached.unpersist(blocking = true)
    }
    // This is how PySpark makes an RDD.
    val rows = joined
    val ids = rows.queryExecution.toRdd.map(_.getLong(0)).collect().toSeq
    assert(
      ids == withConf(AccelConf.Enabled.key -> "false")(joined.collect()).map(_.getLong(0)).toSeq)
    val plan = new ExecutedPlan(rows.queryExecution.executedPlan)
    plan.assertNative()
    assert(plan.native[SortMergeJoinExec].size == 1 && plan.native[SortExec].size == 1, plan)
  }

  testBothWays("a V2 write has the rows of a merge join in the order of its keys") {
    checkSame {
      joined.write.format(classOf[RecordingSink].getName).mode("append").save()
      RecordingSink.drain()
    }
  }

  testBothWays("an aggregate, a sort or a plain collect pays for no order") {
    assert(checkNative(joined).native[SortExec].isEmpty)
    assert(checkNative(joined.groupBy("h").count()).native[SortExec].isEmpty)
    checkNative(roundRobin.groupBy("g").count())
    val sorted = joined.orderBy("s")
    sorted.queryExecution.toRdd.count()
    assert(new ExecutedPlan(sorted.queryExecution.executedPlan).native[SortExec].size == 1)
  }

  test("an exchange that is observed once and used twice still runs once") {
    val rows = "(SELECT /*+ REPARTITION(4) */ id FROM a)"
    val plan = checkAnswer(sql(s"SELECT id, 0 FROM $rows UNION ALL SELECT id, rand(1) FROM $rows"))
    assert(plan.all[ShuffleExchangeExec].size == 1 && plan.all[ReusedExchangeExec].size == 1, plan)
  }

  test("an observed exchange is not replaced by the equal one of a subquery") {
    val rows = "(SELECT /*+ REPARTITION(4) */ id FROM a)"
    // The subquery is in a stage that starts before that of the observed exchange.
    val first = s"SELECT /*+ REPARTITION(2, k) */ k, 0 FROM b WHERE k < (SELECT max(id) FROM $rows)"
    val drawn = s"SELECT id, rand(1) AS r FROM $rows"
    checkAnswer(sql(s"($first) UNION ALL $drawn"))
  }
}
