package org.apache.spark.sql.accel.plan

import java.io.File

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution.PartialReducerPartitionSpec
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.functions.{col, spark_partition_id}
import org.apache.spark.sql.internal.SQLConf

/** Where partitions are visible, a native shuffle ends up with about as many as Spark's would. */
class PartitionSizesSuite extends AccelSuite {

  private def compressible(rows: Long, partitions: Int = 2) =
    spark
      .range(0, rows, 1, partitions)
      .selectExpr("id * 5 as id", "id % 7 as k", "concat('shop ', id % 3) s")

  private def incompressible(rows: Long) =
    spark.range(0, rows, 1, 2).selectExpr("xxhash64(id) as id", "unhex(md5(string(id))) as s")

  private def withAdvisorySize[T](size: String)(body: => T): T = withConf(
    SQLConf.SHUFFLE_PARTITIONS.key -> "100",
    SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> size,
    SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE.key -> "4k",
    SQLConf.COALESCE_PARTITIONS_PARALLELISM_FIRST.key -> "false"
  )(body)

  /** Checks that Accel's count is within a quarter of Spark's, which must be more than one. */
  private def checkCount(what: String)(count: => Int): Unit = {
    val expected = withConf(AccelConf.Enabled.key -> "false")(count)
    // Strict mode fails a query that is not native.
    val actual = withConf(AccelConf.Mode.key -> "strict")(count)
    info(s"$what: $expected on Spark, $actual on Accel")
    assert(expected > 1 && (actual - expected).abs * 4 <= expected, what)
  }

  for {
    (kind, data, advisory) <- Seq[(String, Long => DataFrame, String)](
      ("compressible", compressible(_), "40k"),
      ("incompressible", incompressible, "128k"))
    (name, arrange) <- Seq[(String, DataFrame => DataFrame)](
      "REBALANCE" -> (_.hint("rebalance")),
      "repartition by a column" -> (_.repartition(col("id"))),
      "a sort" -> (_.orderBy("id")))
  } test(s"$name writes about as many files of $kind data as on Spark") {
    for (rows <- Seq(15000L, 25000L, 40000L)) withAdvisorySize(advisory) {
      checkCount(s"$rows rows") {
        val path = tempPath()
        arrange(data(rows)).write.parquet(path)
        new File(path).list().count(_.endsWith(".parquet"))
      }
    }
  }

  test("an aggregate has about Spark's partitions in an RDD, a checkpoint and a partition id") {
    def groups = compressible(30000).groupBy("id", "s").count()
    withAdvisorySize("40k") {
      checkCount("RDD")(groups.queryExecution.toRdd.getNumPartitions)
      checkCount("checkpoint")(
        groups.localCheckpoint(eager = false).queryExecution.toRdd.getNumPartitions)
      checkAnswer(groups.select(col("id"), spark_partition_id()))
    }
  }

  test("ids after a sort whose sample is all of its rows are Spark's") {
    withAdvisorySize("40k")(
      withConf(SQLConf.RANGE_EXCHANGE_SAMPLE_SIZE_PER_PARTITION.key -> "10000") {
        checkAnswer(
          compressible(30000)
            .orderBy(col("k"), col("id"))
            .selectExpr("id", "monotonically_increasing_id()"))
      })
  }

  test("a small sorted cache has Spark's partitions, and a collected sort needs no sample") {
    def sorted = compressible(1000).groupBy("k").count().orderBy("k")
    withConf(SQLConf.SHUFFLE_PARTITIONS.key -> "4") {
      def cachedPartitions(enabled: Boolean) = withConf(AccelConf.Enabled.key -> enabled.toString) {
        val cached = sorted.cache()
        try {
          cached.count()
          cached.queryExecution.toRdd.getNumPartitions
        } finally cached.unpersist(blocking = true)
      }
      assert(cachedPartitions(enabled = false) == 4 && cachedPartitions(enabled = true) == 4)
      assert(
        checkNative(sorted, ordered = true).all[AccelShuffleExchangeExec].head.numPartitions == 1)
    }
  }

  test("a skewed join that is only collected is split about as on Spark") {
    val settings = Seq(
      SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "-1",
      SQLConf.SKEW_JOIN_SKEWED_PARTITION_THRESHOLD.key -> "300k",
      SQLConf.SHUFFLE_PARTITIONS.key -> "10")
    withAdvisorySize("150k")(withConf(settings: _*) {
      checkCount("splits") {
        val facts = compressible(100000, 12).selectExpr("if(id % 50 < 40, 0, id) as key", "id", "s")
        val keys = spark.range(0, 1000, 1, 1).selectExpr("id * 2 as key")
        val query = facts.join(keys, "key").selectExpr("max(id)", "max(s)")
        query.collect()
        val reads = new ExecutedPlan(query.queryExecution.executedPlan).all[AQEShuffleReadExec]
        reads.flatMap(_.partitionSpecs).count(_.isInstanceOf[PartialReducerPartitionSpec])
      }
    })
  }
}
