package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.{AccelShuffleExchangeExec, PackedPercentile}
import org.apache.spark.sql.accel.rescue.RescuingSuite
import org.apache.spark.sql.accel.testing.ExecutedPlan
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec

class PackPercentilesSuite extends RescuingSuite {
  private val Columns = Seq("d", "f", "l", "i", "money", "span", "few")

  private lazy val numbers: Unit = {
    val columns = Seq(
      "id % 3 AS k",
      "id % 4 AS weight",
      "CASE id WHEN 7 THEN double('NaN') WHEN 8 THEN NULL ELSE hash(id) / 7d END AS d",
      "float(hash(id) / 3) AS f",
      "xxhash64(id) AS l",
      "hash(id) AS i",
      "CAST(hash(id) / 100 AS DECIMAL(18, 2)) AS money",
      "make_dt_interval(hash(id) % 9000) AS span",
      "hash(id) % 9 AS few",
      "CAST(hash(id) AS DECIMAL(30, 2)) AS wide"
    )
    table("numbers", spark.range(0, 6000, 1, 2).selectExpr(columns: _*))
  }

  private def query(grouping: String) = {
    numbers
    val calls = (Columns :+ "wide").map(c => s"median($c), percentile($c, array(0, 0.3), weight)")
    val reversed = "percentile_cont(0.1) WITHIN GROUP (ORDER BY d DESC)"
    spark.sql(s"SELECT ${calls.mkString(", ")}, $reversed, count(*) FROM numbers $grouping")
  }

  private def packedCalls(plan: ExecutedPlan): Int = plan
    .native[ObjectHashAggregateExec]
    .flatMap(_.original.expressions.flatMap(_.collect { case call: PackedPercentile => call }))
    .size

  test("both aggregates pack each call, unless its values are wide decimals") {
    for (grouping <- Seq("", "GROUP BY k", "GROUP BY l")) {
      assert(packedCalls(checkNative(query(grouping))) == 2 * (2 * Columns.size + 1))
    }
  }

  test("the shuffle is smaller than without the rewrite") {
    def shuffled(disabled: String) = withConf(AccelConf.DisabledRewrites.key -> disabled) {
      numbers
      val plan = checkNative(spark.sql("SELECT median(d) FROM numbers"))
      plan.all[AccelShuffleExchangeExec].head.runtimeStatistics.sizeInBytes
    }
    assert(3 * shuffled("") < shuffled("PackPercentiles"))
  }

  test("Spark writes buffers that the engine reads, and reads those that the engine writes") {
    for (fault <- Seq("PANIC,1,0", "PANIC,1,1"); grouping <- Seq("", "GROUP BY k")) {
      assert(rescuesWith(fault)(checkAnswer(query(grouping))).nonEmpty)
    }
  }

  test("frequencies whose sum wraps around are left to Spark") {
    for (tasks <- Seq(1, 5)) {
      def wrapped =
        spark.sql(s"SELECT percentile(id, 0.5, ${1L << 62}) FROM range(0, 5, 1, $tasks)")
      assert(rescuesOf(checkAnswer(wrapped)).nonEmpty)
    }
  }

  test("a plan that is partly Spark's keeps Spark's function") {
    withConf(AccelConf.DisabledFunctions.key -> "count") {
      val plan = checkAnswer(query("GROUP BY k"))
      val calls = plan.all[ObjectHashAggregateExec].flatMap(_.aggregateExpressions)
      assert(calls.nonEmpty && !calls.exists(_.aggregateFunction.isInstanceOf[PackedPercentile]))
    }
  }
}
