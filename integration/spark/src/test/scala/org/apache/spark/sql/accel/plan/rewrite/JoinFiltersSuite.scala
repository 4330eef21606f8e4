package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.exec.{AccelBroadcastExchangeExec, AccelShuffleExchangeExec}
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution.{CollectMetricsExec, FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{Cost, CostEvaluator}
import org.apache.spark.sql.execution.joins.SortMergeJoinExec
import org.apache.spark.sql.functions.expr
import org.apache.spark.sql.internal.SQLConf

/** The large side of a join is filtered before it is shuffled, wherever that changes no answer. */
class JoinFiltersSuite extends AccelSuite {
  private val Rows = 50000L

  private lazy val tables: Unit = {
    val key = "if(id % 97 = 0, null, id % 1000) as k"
    table("facts", spark.range(0, Rows, 1, 2).selectExpr("id", key, "xxhash64(id) as v"))
    table("dims", spark.range(0, 1100, 1, 1).selectExpr(key, "id % 50 as tag"))
    spark.sql("create temp view few as select * from dims where tag = 0")
    spark.sql("create temp view others as select * from dims where tag = 1")
  }

  /** Settings under which those tables are large. */
  private def small = {
    tables
    Seq(
      SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> "64k",
      SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "1")
  }

  private def run(sql: String, settings: (String, String)*): ExecutedPlan =
    withConf(small ++ settings: _*)(checkNative(spark.sql(sql)))

  private def mostShuffled(plan: ExecutedPlan): BigInt =
    plan.all[AccelShuffleExchangeExec].flatMap(_.runtimeStatistics.rowCount).max

  for ((from, filtered) <- Seq(
      "facts join few using (k)" -> true,
      "few left join facts using (k)" -> true,
      "facts right join few using (k)" -> true,
      "facts semi join few using (k)" -> true,
      "few anti join facts on few.k = facts.k and v % 60 = 0" -> true,
      "facts left join few using (k)" -> false,
      "facts full join few using (k)" -> false,
      "facts anti join few using (k)" -> false,
      "facts join few on facts.k <=> few.k" -> false,
      "facts join dims using (k)" -> false,
      "facts join (select * from few where rand(1) < tag + 2) using (k)" -> false,
      "(select id as k, max(v) from facts group by id) join few using (k)" -> true,
      "(select /*+ repartition(3) */ k, rand(1) < k + 2 as r from facts) join few using (k)" -> false,
      "dims left join facts using (k) join few on facts.v % 50 = few.k" -> false,
      "few join dims using (k) left join facts using (k)" -> true
    )) {
    test(s"$from: filtered is $filtered") {
      val most = mostShuffled(run(s"select * from $from"))
      assert(if (filtered) most < Rows / 10 else most > Rows / 2)
    }
  }

  for ((from, filtered) <- Seq(
      "facts join dims using (k) join few using (k)" -> true,
      "few join (select v, k from facts left join dims using (k)) using (k)" -> true,
      "facts left join dims using (k) semi join few using (k)" -> true,
      "facts left join dims using (k) left join dims d on d.k = id join few on few.k = facts.k" -> true,
      "(select id as k, max(v) from facts group by id) join few using (k)" -> true,
      "facts left join dims using (k) left join few using (k)" -> false,
      "facts left join dims using (k) anti join few using (k)" -> false,
      "facts left join dims using (k) join few on few.k = facts.k and few.tag = id % 50" -> false,
      "facts full join dims on facts.id = dims.k join few on few.k <=> facts.k" -> false,
      "(select id as n, max(k) as k from facts group by id) join few using (k)" -> false,
      "(select k, rank() over (partition by v order by id) from facts) join few using (k)" -> false
    )) {
    test(s"$from, with few broadcast: filtered is $filtered") {
      val most = mostShuffled(run(s"select /*+ broadcast(few) */ * from $from"))
      assert(if (filtered) most < Rows / 10 else most > Rows / 2)
    }
  }

  test("a broadcast that filters a shuffle is made once") {
    val plan = run("""select /*+ broadcast(few) */ * from facts
        |left join dims using (k) join few using (k)""".stripMargin)
    assert(plan.all[AccelBroadcastExchangeExec].map(_.id).distinct.size == 1, plan)
  }

  test("two joins that would share a shuffle each filter their own, if both can") {
    def most(last: String) = mostShuffled(
      run(s"""select /*+ broadcast(few) */ v from facts left join dims using (k) join few using (k)
         |union all select /*+ broadcast(others) */ v from facts
         |left join dims using (k) $last""".stripMargin))
    assert(most("join others using (k)") < Rows / 10)
    assert(most("left join others using (k) where k is not null") > Rows / 2)
  }

  test("a shuffle of a sample is left whole, since another join may share it") {
    def most(rows: String) = mostShuffled(
      run(s"select /*+ broadcast(few) */ v from $rows left join dims using (k) join few using (k)"))
    assert(most("facts") < Rows / 10)
    assert(most("facts tablesample (90 percent) repeatable (1)") > Rows / 2)
  }

  test("session windows are joined only once they are merged") {
    val columns = Seq("id % 9000 as u", "timestamp_seconds(id div 9000) as ts", "xxhash64(id) as v")
    table("events", spark.range(0, Rows, 1, 2).selectExpr(columns: _*))
    val sessions = """select session_window(ts, '5 minutes') as w, sum(v % 9) as n from events
        |group by u, session_window(ts, '5 minutes')""".stripMargin
    table("flagged", spark.sql(s"select distinct w, n % 2 as tag from ($sessions)"))
    withConf(small: _*)(checkAnswer(spark.sql(s"""select /*+ broadcast(f) */ * from ($sessions)
        |join (select w from flagged where tag = 0) f using (w)""".stripMargin)))
  }

  test("a filtered broadcast still prunes partitions, below an observation too") {
    table("parts", spark.range(0, 2000, 1, 1).selectExpr("id", "id % 10 * 25 as p"), "p")
    def rows = spark.sql("""select /*+ broadcast(d) */ * from parts join (
        |  select /*+ broadcast(few) */ k, m
        |  from (select id as k, max(v) as m from facts group by id) join few using (k)
        |) d on p = k""".stripMargin)
    for (query <- Seq(() => rows, () => rows.observe("seen", expr("count(1)")))) {
      val plan = withConf(small: _*)(checkAnswer(query()))
      val read = plan.native[FileSourceScanExec].flatMap(_.metrics.get("numPartitions"))
      assert(read.map(_.value).contains(5L), plan)
    }
  }

  test("an observation beside a side that would be filtered to nothing is reported") {
    val plan = withConf(small: _*)(checkAnswer {
      val observed = spark.table("dims").observe("seen", expr("count(1)"))
      val strangers = spark.sql("select k + 5000 as k from few").hint("broadcast")
      spark.table("facts").join(observed, Seq("k"), "left").join(strangers, "k")
    })
    assert(CollectMetricsExec.collect(plan.root)("seen").getLong(0) == 1100)
  }

  test("a side that proves small is broadcast, and the other is never shuffled") {
    val plan = run(
      "select * from facts join few using (k)",
      SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD.key -> "10k")
    assert(plan.native[SortMergeJoinExec].isEmpty && mostShuffled(plan) < 100)
  }

  test("joins that share a shuffle each get all of their rows") {
    def both(filter: String) = run(s"""select v from facts join few using (k) union all
         |select v from (select * from facts $filter) join others using (k)""".stripMargin)
    assert(mostShuffled(both("")) > Rows / 2)
    assert(mostShuffled(both("where v != 0")) < Rows / 10)
  }

  test("a held shuffle still runs when every later plan is rejected") {
    val plan = run(
      "select * from facts join few using (k)",
      SQLConf.ADAPTIVE_CUSTOM_COST_EVALUATOR_CLASS.key -> classOf[PrefersHeld].getName)
    assert(mostShuffled(plan) > Rows / 2)
  }

  test("an observed side is counted once") {
    val plan = withConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD.key -> "10k") {
      withConf(small: _*)(checkAnswer {
        val observed = spark.table("facts").observe("seen", expr("count(1)"))
        observed.join(spark.table("few"), "k").orderBy("v")
      })
    }
    assert(CollectMetricsExec.collect(plan.root)("seen").getLong(0) == Rows)
  }

  test("nothing is broadcast where the user has forbidden it") {
    val plan = run(
      "select * from facts join few using (k)",
      SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "-1")
    assert(mostShuffled(plan) > Rows / 2)
  }
}

class PrefersHeld extends CostEvaluator {
  override def evaluateCost(plan: SparkPlan): Cost =
    Holds(plan.exists(_.isInstanceOf[HeldShuffleExec]))
}

private final case class Holds(held: Boolean) extends Cost {
  override def compare(that: Cost): Int = that.asInstanceOf[Holds].held.compare(held)
}
