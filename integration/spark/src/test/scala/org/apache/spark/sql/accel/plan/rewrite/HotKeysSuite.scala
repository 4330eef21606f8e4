package org.apache.spark.sql.accel.plan.rewrite

import scala.util.Random

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.exec.shuffle.RowRangeSpec
import org.apache.spark.sql.accel.runtime.RuntimeSuite
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan, Logs}
import org.apache.spark.sql.execution.{ShufflePartitionSpec, UnionExec}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.internal.SQLConf

/** Joins whose hot partitions are spread give Spark's answer, and have no straggler. */
class HotKeysSuite extends RuntimeSuite {
  private val Rows = 12000
  private val Settings = Seq(
    AccelConf.HotKeyRows.key -> "1000",
    SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "-1",
    SQLConf.SHUFFLE_PARTITIONS.key -> "8",
    SQLConf.COALESCE_PARTITIONS_ENABLED.key -> "false",
    SQLConf.LEAF_NODE_DEFAULT_PARALLELISM.key -> "8"
  )
  private val JoinTypes = Seq("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")

  private def hotTest(name: String)(body: => Unit): Unit = test(name)(withConf(Settings: _*)(body))

  /** Rows with a key `k` and a value `v`, of which 40% have the key `hot`. */
  private def skewed(hot: String, mappers: Int = 2) = s"""(SELECT id AS v,
    if(id % 10 < 4, $hot, id % 3000) AS k FROM range(0, $Rows, 1, $mappers))"""

  /** Two rows for each key, and some nulls. Some keys are not in `skewed`, and lack some there. */
  private val Even = "(SELECT id AS v, nullif(id div 2, 9) AS k FROM range(10, 4000, 1, 2))"

  private def join(left: String, joinType: String, right: String, condition: String = "") =
    s"$left a $joinType JOIN $right b ON a.k = b.k $condition"

  private val Simple = join(skewed("7"), "LEFT", Even)

  private def specs(plan: ExecutedPlan): Seq[ShufflePartitionSpec] =
    plan.all[AQEShuffleReadExec].flatMap(_.partitionSpecs)

  private def isSpread(plan: ExecutedPlan): Boolean =
    plan.all[AQEShuffleReadExec].exists(_.hasSkewedPartition)

  /** The rows that each task read from shuffles, while `body` ran. */
  private def rowsByTask(body: => Unit): Seq[Long] = {
    val store = spark.sparkContext.statusStore
    def stages = { spark.sparkContext.listenerBus.waitUntilEmpty(); store.stageList(null) }
    val earlier = stages.map(_.stageId).toSet
    body
    val tasks = stages.filterNot(s => earlier(s.stageId)).flatMap { stage =>
      store.taskList(stage.stageId, stage.attemptId, Int.MaxValue)
    }
    tasks.map(_.taskMetrics.get.shuffleReadMetrics.recordsRead).filter(_ > 0).sorted
  }

  for (joinType <- JoinTypes) hotTest(s"no task of a skewed $joinType join is a straggler") {
    val sides = Seq(skewed("7") -> Even, Even -> skewed("7")) ++ (joinType match {
      case "LEFT" | "ANTI" => Seq(skewed("null") -> Even)
      case "RIGHT" => Seq(Even -> skewed("null"))
      case "FULL" => Seq(skewed("null") -> skewed("null"))
      case _ => Nil
    })
    for ((left, right) <- sides) {
      def query = spark.sql(s"SELECT * FROM ${join(left, joinType, right)}")
      val native = query
      var actual = Seq.empty[Row]
      val rows = rowsByTask { actual = native.collect().toSeq }
      assert(actual.sortBy(_.toString) == onSpark(query))
      planOf(native).assertNative()
      assert(rows.last <= 2 * rows(rows.size / 2), s"$left, $right: $rows")
    }
  }

  hotTest("random skewed joins give Spark's answer") {
    val seeds = sys.env.get("ACCEL_HOT_KEY_SEEDS").fold(14)(_.toInt)
    val plans = for (seed <- 1 to seeds) yield {
      val random = new Random(seed * 7919L)
      def oneOf[T](choices: T*) = choices(random.nextInt(choices.size))
      val asKey = oneOf("%s", "concat('key ', %s)", "%s * 0.5D", "array(%s)")
      // A hot key on both sides would give millions of rows, unless it is null.
      def side(hot: String, rows: Int) = {
        val isHot = oneOf("id % 10 < 4", s"id < ${rows / 2}", "pmod(hash(id), 10) < 7")
        val key = asKey.format(s"if($isHot, $hot, nullif(pmod(hash(id, $seed), 2000), 11))")
        val source = s"range(0, $rows, 1, ${oneOf(1, 2, 7)})"
        val input = oneOf(source, source, s"(SELECT DISTINCT id FROM $source)")
        s"(SELECT id AS v, $key AS k FROM $input)"
      }
      val hot = side(oneOf("7", "-1", "if(id % 2 = 0, 7, 8)"), 9000)
      val nulls = if (asKey.startsWith("array")) hot else side("null", 9000)
      val other = if (asKey.startsWith("array")) "id" else oneOf("id", "id", "null")
      val sides = random.shuffle(Seq(oneOf(hot, hot, nulls), side(other, oneOf(1500, 6000))))
      val condition = oneOf("", "", "AND (a.v + b.v) % 3 = 0")
      val joined = join(sides.head, oneOf(JoinTypes: _*), sides.last, condition)
      val hint = oneOf("", "/*+ SHUFFLE_HASH(b) */")
      val query = oneOf(
        s"SELECT $hint * FROM $joined",
        s"SELECT $hint * FROM $joined",
        s"SELECT $hint a.k, count(*), sum(a.v) FROM $joined GROUP BY a.k",
        s"SELECT $hint a.v % 5, count(DISTINCT a.k) FROM $joined GROUP BY 1",
        s"SELECT $hint a.v, count(*) OVER (PARTITION BY a.k) FROM $joined",
        s"SELECT $hint a.v, c.v FROM $joined LEFT JOIN ${side("id", 1500)} c ON a.k = c.k"
      )
      val settings = Seq(
        SQLConf.SHUFFLE_PARTITIONS.key -> oneOf("5", "8", "12"),
        SQLConf.COALESCE_PARTITIONS_ENABLED.key -> oneOf("true", "false"),
        SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> oneOf("8k", "64m"),
        SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE.key -> "1k"
      )
      withClue(s"seed $seed, $settings, $query: ") {
        withConf(settings: _*)(checkNative(spark.sql(query)))
      }
    }
    assert(plans.count(isSpread) > seeds / 3 && plans.exists(_.native[UnionExec].nonEmpty))
  }

  hotTest("an even join, a small one, and one with the rewrite turned off are left alone") {
    assert(!isSpread(checkNative(spark.sql(s"SELECT * FROM ${join(skewed("id"), "LEFT", Even)}"))))
    for (off <- Seq(
        AccelConf.HotKeyRows.key -> s"$Rows",
        AccelConf.DisabledRewrites.key -> "SpreadHotKeys",
        SQLConf.SKEW_JOIN_ENABLED.key -> "false")) {
      withConf(off)(assert(!isSpread(checkNative(spark.sql(s"SELECT * FROM $Simple"))), off))
    }
  }

  hotTest("joins on one key are spread together, and an aggregate by that key gets a shuffle") {
    val totals = s"(SELECT k, sum(v) AS v FROM $Even GROUP BY k)"
    assert(isSpread(checkNative(spark.sql(s"SELECT * FROM $Simple JOIN $totals c ON a.k = c.k"))))

    def grouped = checkNative(spark.sql(s"SELECT a.k, sum(b.v) FROM $Simple GROUP BY a.k"))
    val plan = grouped
    assert(isSpread(plan) && plan.all[AccelShuffleExchangeExec].size == 3, plan)
    // On two cores, the straggler delays the stage by less than the shuffle would.
    withConf(SQLConf.LEAF_NODE_DEFAULT_PARALLELISM.key -> "2")(assert(!isSpread(grouped)))
  }

  hotTest("a join is left whole for what relies on its partitions") {
    def rows = spark.sql(s"SELECT a.k, a.v FROM $Simple")
    for (query <- Seq[() => DataFrame](
        () => rows.selectExpr("v", "sum(v) OVER (PARTITION BY k)"),
        () => rows.repartition(col("k")),
        () => rows.repartition(col("k")).groupBy(col("v") % 3).count(),
        () => rows.sortWithinPartitions("k", "v").groupBy("k").agg("v" -> "first"),
        () => rows.selectExpr("v", "spark_partition_id()")
      )) {
      val plan = checkAnswer(query())
      assert(!isSpread(plan), plan)
    }
  }

  hotTest("a sort that Spark left to its merge join still holds in each partition") {
    for (joined <- Seq(Simple, join(Even, "LEFT", skewed("7")))) {
      val query = spark.sql(s"SELECT a.k, b.v FROM $joined SORT BY a.k")
      val keys = query.queryExecution.toRdd.map(row => if (row.isNullAt(0)) -1 else row.getLong(0))
      assert(keys.glom().collect().forall(all => all.sameElements(all.sorted)))
      assert(isSpread(planOf(query)), planOf(query))
    }
  }

  hotTest("a spread join can be written, and run by Spark's operators") {
    def query = spark.sql(s"SELECT a.k, a.v, b.v AS w FROM $Simple")
    val path = tempPath()
    val rows = rowsByTask(query.write.parquet(path))
    assert(rows.last <= 2 * rows(rows.size / 2), rows)
    assert(spark.read.parquet(path).collect().toSeq.sortBy(_.toString) == onSpark(query))

    withConf(AccelConf.DisabledRewrites.key -> "SortMergeJoinToHashJoin") {
      val full = s"SELECT * FROM ${join(skewed("7"), "FULL", Even)}"
      assert(isSpread(checkAnswer(query)) && isSpread(checkAnswer(spark.sql(full))))
    }
  }

  hotTest("a block is divided only if its map task always writes its rows in one order") {
    def dividesBlocks(left: String) = {
      val plan = checkNative(spark.sql(s"SELECT * FROM ${join(left, "LEFT", Even)}"))
      assert(isSpread(plan), plan)
      specs(plan).exists(_.isInstanceOf[RowRangeSpec])
    }
    assert(dividesBlocks(skewed("7")))
    assert(!dividesBlocks(s"(SELECT /*+ REPARTITION(2, v) */ * FROM ${skewed("7")})"))
  }

  hotTest("rescued map tasks and rescued join tasks give Spark's answer") {
    // Partition 1 is a map task of each shuffle. The others are tasks of the join.
    val fault = AccelConf.InjectedFault.key -> "ERROR,1,1,3,4,6,8,9,11"
    for (joinType <- Seq("LEFT", "FULL")) {
      restartSidecar()
      val warnings = Logs.warnings(withConf(AccelConf.Rescue.key -> "true", fault) {
        val query = s"SELECT * FROM ${join(skewed("7"), joinType, Even)}"
        assert(specs(checkAnswer(spark.sql(query))).exists(_.isInstanceOf[RowRangeSpec]))
      })
      assert(warnings.exists(_.startsWith("Accel rescues")))
    }
  }

  private def onSpark(query: => DataFrame) =
    withConf(AccelConf.Enabled.key -> "false")(query.collect().toSeq.sortBy(_.toString))

  test("pieces fit together when tasks fail, and when the map tasks run again between them") {
    val application = Seq("spark.master" -> "local[1,3]", "spark.io.encryption.enabled" -> "true")
    inApplication(Settings ++ application: _*) { spark =>
      def query(spark: SparkSession) = spark.sql(s"SELECT a.v, b.v FROM $Simple")
      val native = query(spark)
      val expected = Answers.withConf(spark, AccelConf.Enabled.key -> "false") {
        query(spark).collect().map(_.getLong(0)).sorted
      }
      val rows = native.queryExecution.toRdd
      val firstPiece = specs(planOf(native)).indexWhere(_.isInstanceOf[RowRangeSpec])
      assert(firstPiece >= 0)
      val disturbed = rows.map(_.getLong(0)).mapPartitions(HotKeysSuite.disturb(firstPiece))
      assert(disturbed.collect().sorted.sameElements(expected))
      spark.sparkContext.listenerBus.waitUntilEmpty()
      assert(spark.sparkContext.statusStore.stageList(null).exists(_.attemptId > 0))
    }
  }
}

private object HotKeysSuite {

  /** Fails the first attempt at one task, and removes the shuffles' files after the second. */
  def disturb(partition: Int): Iterator[Long] => Iterator[Long] = { rows =>
    val (read, task) = (rows.toVector, TaskContext.get())
    if (task.partitionId() == partition && task.stageAttemptNumber() == 0) {
      if (task.attemptNumber() == 0) throw new IllegalStateException("a task fails")
      val files = SparkEnv.get.blockManager.diskBlockManager.getAllFiles()
      files.filter(_.getName.endsWith(".data")).foreach(_.delete())
    }
    read.iterator
  }
}
