package org.apache.spark.sql.accel.sql

import org.apache.spark.sql.{DataFrame, Observation}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan, Writing}
import org.apache.spark.sql.execution.CollectMetricsExec
import org.apache.spark.sql.functions.{broadcast, expr}

class ObserveSuite extends Writing {
  private lazy val sales = {
    val columns = Seq(
      "id",
      "if(id % 9 = 0, null, int(id % 10)) AS k",
      "concat('a rather long name ', id % 77) AS name",
      "cast(id / 3 AS decimal(30, 2)) AS amount")
    table("sales", spark.range(0, 20000, 1, 3).selectExpr(columns: _*))
    spark.table("sales")
  }

  private val Metrics = Seq(
    "count(1)",
    "count(k)",
    "count(k) + 1",
    "try_divide(count_if(k IS NULL), count(1))",
    "sum(amount)",
    "avg(amount)",
    "avg(k)",
    "min(name)",
    "max(struct(k, name))",
    "max_by(name, id)",
    "bool_and(k < 9)",
    "stddev(id)",
    "'a constant'"
  )

  private def observed(rows: DataFrame, metrics: Seq[String] = Metrics) =
    rows.observe("seen", expr(metrics.head), metrics.tail.map(expr): _*)

  /** Compares the rows and the metrics with Spark's, and returns Accel's plan. */
  private def check(query: => DataFrame): ExecutedPlan = {
    def metrics(plan: ExecutedPlan) = {
      // A listener of Spark's reads them too, and their accumulator is not safe for two threads.
      spark.sparkContext.listenerBus.waitUntilEmpty()
      Seq(CollectMetricsExec.collect(plan.root)("seen"))
    }
    val expected = onSpark {
      val rows = query
      rows.collect()
      metrics(new ExecutedPlan(rows.queryExecution.executedPlan))
    }
    val plan = checkAnswer(query)
    assert(Answers.difference(expected, metrics(plan), ordered = true, approximate = true).isEmpty)
    plan
  }

  test("the stage stays native, and the metrics are Spark's") {
    for (adaptive <- Seq("true", "false")) withConf("spark.sql.adaptive.enabled" -> adaptive) {
      check(observed(sales).where("k > 6").groupBy("k").count()).assertNative()
      check(observed(sales.where("id % 2 = 2")).select("id")).assertNative()
      check(observed(sales.union(sales.where("k = 1"))).where("id = 1")).assertNative()
    }
  }

  test("a join neither filters the observed rows nor leaves them unread") {
    withConf("spark.sql.adaptive.enabled" -> "false") {
      for (few <- Seq("id < 3", "id % 2 = 2")) {
        check(observed(sales).join(broadcast(sales.where(few).select("id")), "id")).assertNative()
      }
    }
  }

  test("an Observation of a write, and a second action on one DataFrame") {
    val observation = Observation()
    val rows = sales.observe(observation, expr("count(k) AS n"))
    assertWrittenNatively(writesOf(rows.write.parquet(tempPath())))
    assert(observation.get("n") == sales.where("k IS NOT NULL").count())
    def twice() = {
      val again = observed(sales, Seq("count(1)")).where("k = 1")
      Seq.fill(2)(again.collect())
      again.queryExecution.observedMetrics
    }
    assert(twice() == onSpark(twice()))
  }

  test("an error in a metric is Spark's") {
    def condition() =
      intercept[Exception](observed(sales, Seq("sum(1 div k)")).collect()).getMessage
    assert(
      condition().contains("DIVIDE_BY_ZERO") && onSpark(condition()).contains("DIVIDE_BY_ZERO"))
  }

  test("a rescued task is counted once") {
    withConf(AccelConf.Rescue.key -> "true", AccelConf.InjectedFault.key -> "ERROR,3") {
      val plan = check(observed(sales).groupBy("k").count())
      assert(plan.nodes.flatMap(_.metrics.get("rescuedTasks")).exists(_.value > 0), plan)
    }
  }

  test("Spark observes below a limit or a sort, and computes the other functions") {
    for ((query, reason) <- Seq[(() => DataFrame, String)](
        (() => observed(sales.coalesce(1), Seq("count(1)")).limit(5), "a limit above it"),
        (() => observed(sales, Seq("count(1)")).orderBy("id"), "sees its rows twice"),
        (() => observed(sales, Seq("approx_count_distinct(k)")), "approx_count_distinct is not")
      )) {
      val plan = check(query())
      assert(
        plan.reasons.exists(r => r.startsWith("CollectMetrics") && r.contains(reason)),
        plan.reasons)
    }
  }
}
