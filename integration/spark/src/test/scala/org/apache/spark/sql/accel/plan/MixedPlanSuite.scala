package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelExec}
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.functions.udf

/** Queries that Spark and the sidecar share. */
class MixedPlanSuite extends AccelSuite {
  private val NoHostCalls = AccelConf.HostExpressions.key -> "false"

  private lazy val orders = {
    val rows = spark.range(0, 10000, 1, 2)
    table("orders", rows.selectExpr("id", "int(id % 10) AS k", "concat('n', id % 7) AS name"))
    spark.udf.register("shout", udf((s: String) => s.toUpperCase + "!"))
    spark.udf.register("fickle", udf((id: Long) => id).asNondeterministic())
    spark.table("orders")
  }

  private def sql(text: String) = orders.sparkSession.sql(text)

  private val WithUdf = "SELECT shout(name) AS s, sum(id) FROM orders WHERE k > 2 GROUP BY 1"

  test("a Scala UDF is a host call inside a native fragment") {
    val plan = checkAnswer(sql(WithUdf))
    assert(plan.reasons.isEmpty, plan)
    assert(plan.hostCalls.size == 1 && plan.hostCalls.head.contains("shout"))
  }

  test("without host expressions, a Scala UDF runs between a transition and an adapter") {
    val plan = withConf(NoHostCalls) {
      checkAnswer(sql(s"SELECT s, count(*) FROM ($WithUdf, k) GROUP BY s"))
    }
    assert(plan.reasons.exists(r => r.startsWith("Project") && r.contains("shout")), plan)
    assert(plan.all[ColumnarToRowExec].exists(_.exists(_.nodeName == "AccelFilter")), plan)
    assert(plan.all[AccelAdapterExec].nonEmpty, plan)
    assert(plan.native[HashAggregateExec].nonEmpty, plan)
  }

  test("a host call sees the value of a subquery, and raises its own error") {
    checkAnswer(sql("SELECT shout(concat(name, (SELECT max(name) FROM orders))) FROM orders"))
    val error = intercept[Exception](sql("SELECT shout(nullif(name, 'n3')) FROM orders").collect())
    assert(error.getMessage.contains("FAILED_EXECUTE_UDF"))
  }

  test("a host call sees the nulls within arrays, maps and structs") {
    val value = "nullif(k, 1)"
    val columns = Seq(s"array(2, $value) a", s"map(2, $value) m", s"array(struct($value v)) s")
    table("holes", orders.limit(3).selectExpr(columns: _*))
    val plan = checkAnswer(sql("""SELECT
      to_char(aggregate(a, 0, (sum, x) -> sum + x), '999'),
      to_char(int(map_values(transform_values(m, (key, x) -> x IS NULL))[0]), '9'),
      to_char(int(exists(s, x -> x.v IS NULL)), '9') FROM holes"""))
    assert(plan.reasons.isEmpty && plan.hostCalls.size == 3, plan)
  }

  test("Spark can cast a small decimal of any scale that the engine hands it") {
    val scales = Seq(0, 18, 19, 38).map(scale => s"cast(id * 1e-19 AS decimal(38, $scale)) d$scale")
    table("fractions", orders.limit(20).selectExpr(scales: _*))
    val casts =
      Seq("d0", "d18", "d19", "d38").map(d => s"bigint($d), int($d), floor($d), double($d)")
    val plan = checkAnswer(sql(s"SELECT ${casts.mkString(", ")}, fickle(1) FROM fractions"))
    assert(plan.all[ProjectExec].nonEmpty && plan.native[FileSourceScanExec].nonEmpty, plan)
  }

  test("ORC enters through an adapter") {
    val path = tempPath()
    orders.write.orc(path)
    val plan = checkAnswer(spark.read.schema(orders.schema).orc(path).groupBy("name").sum("id"))
    assert(plan.reasons == Seq("Scan orc: the file format orc is not supported"), plan)
    assert(plan.all[AccelAdapterExec].size == 1)
  }

  test("a Spark operator reads a native shuffle") {
    val plan = checkAnswer(sql("SELECT k, fickle(id) FROM (FROM orders CLUSTER BY k)"))
    assert(plan.native[ShuffleExchangeExec].size == 1 && plan.all[ProjectExec].nonEmpty, plan)
  }

  test("a Spark join builds its relation from a native broadcast") {
    for (adaptive <- Seq("true", "false"))
      withConf(NoHostCalls, "spark.sql.adaptive.enabled" -> adaptive) {
        val plan = checkAnswer(sql("""SELECT /*+ BROADCAST(b) */ a.id, b.name FROM orders a
        JOIN orders b ON a.id = b.id * 2 AND shout(a.name) < shout(b.name)"""))
        assert(plan.all[BroadcastHashJoinExec].size == 1, plan)
        assert(plan.native[BroadcastExchangeExec].size == 1, plan)
      }
  }

  test("a collation, or a UDF that is not deterministic, stays with Spark and says why") {
    def reasons(query: String) = checkAnswer(sql(query)).reasons.mkString("\n")
    assert(reasons("SELECT DISTINCT name COLLATE UTF8_LCASE FROM orders").contains("UTF8_LCASE"))
    assert(reasons("SELECT id, fickle(id) FROM orders").contains("fickle"))
    assert(
      reasons("SELECT input_file_name() FROM (FROM orders TABLESAMPLE (100 PERCENT))").contains(
        "calls input_file_name()"))
  }

  test("a session can turn Accel off") {
    withConf(AccelConf.Enabled.key -> "false") {
      val frame = orders.groupBy("k").count()
      frame.collect()
      assert(new ExecutedPlan(frame.queryExecution.executedPlan).all[AccelExec].isEmpty)
    }
  }

  test("planning a planned query changes nothing") {
    withConf("spark.sql.adaptive.enabled" -> "false") {
      val planned = sql(WithUdf).queryExecution.executedPlan
      val rule = new AccelColumnarRule(new ReplaceOperators(spark))
      assert(planned.exists(_.isInstanceOf[AccelExec]))
      assert(rule.postColumnarTransitions(rule.preColumnarTransitions(planned)) == planned)
    }
  }

  test("results can be cached, written and explained") {
    val sums = orders.groupBy("name").sum("id").toDF("name", "total")
    val path = tempPath()
    sums.write.partitionBy("name").parquet(path)
    assert(spark.read.parquet(path).select("name", "total").collect().toSet == sums.collect().toSet)
    assert(sums.queryExecution.explainString(FormattedMode).contains(") AccelHashAggregate\nInput"))
    val cached = orders.where("k = 3").limit(600).cache()
    try assert(cached.groupBy("k").count().head().getLong(1) == 600)
    finally cached.unpersist()
  }
}
