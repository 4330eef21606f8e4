package org.apache.spark.sql.accel.plan

import java.nio.file.{Files, Path}

import org.apache.spark.sql.accel.AccelConf._
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.testing.{AccelSuite, Logs}
import org.apache.spark.sql.execution.{FilterExec, SimpleMode}
import org.apache.spark.sql.functions.udf
import org.apache.spark.util.Utils

/** The modes, turning things off by name, and how the user learns of fallbacks. */
class ModesSuite extends AccelSuite {
  private lazy val sales: Unit = {
    val rows = spark.range(0, 1000, 1, 2)
    table("sales", rows.selectExpr("id", "id % 10 AS k", "concat('n', id % 7) AS name"))
    spark.udf.register("shout", udf((s: String) => s + "!"))
    spark.udf.register("fickle", udf((id: Long) => id).asNondeterministic())
  }

  private def sql(text: String) = {
    sales
    spark.sql(text)
  }

  private val Joined = """SELECT /*+ MERGE(a) */ a.k, count(*) FROM sales a JOIN sales b USING (id)
    WHERE b.k < (SELECT max(k) FROM sales) GROUP BY 1"""
  private val Shouted = "SELECT shout(name) AS s, count(*) FROM sales GROUP BY name"
  private val Fickle = "SELECT fickle(id) + 1 AS f FROM sales"
  private val HostCall = "Spark evaluates part of HashAggregate: the function shout is not"

  private def bothWays(body: => Unit): Unit =
    for (adaptive <- Seq("true", "false")) withConf("spark.sql.adaptive.enabled" -> adaptive)(body)

  test("explain mode runs on Spark, and logs that every stage would have been native") {
    bothWays(withConf(Mode.key -> "Explain") {
      val logs = Logs.warnings(assert(checkAnswer(sql(Joined)).all[AccelExec].isEmpty))
      assert(logs.exists(_.contains("SortMergeJoin")), logs)
      assert(logs.forall(_.matches("""(?s).*\n(\d+) of \1 operators are native: [^\n]*""")), logs)
    })
  }

  test("explain mode gives the reasons, in the log and in EXPLAIN") {
    withConf(Mode.key -> "explain") {
      val frame = sql(Shouted)
      assert(Logs.warnings(frame.collect()).exists(_.contains(HostCall)))
      assert(frame.queryExecution.explainString(SimpleMode).contains(HostCall))
    }
  }

  test("strict mode fails on an operator or an expression that falls back, and names it") {
    bothWays(withConf(Mode.key -> "strict") {
      def failure(query: String) = Utils.exceptionString(intercept[Exception](sql(query).collect()))
      assert(failure(Shouted).contains(HostCall))
      assert(failure(Fickle).contains("Spark runs Project: the function fickle is not supported"))
      assert(failure(s"SELECT (SELECT max(f) FROM ($Fickle))").contains("fickle"))
    })
  }

  test("strict mode lets native queries, commands and rows in memory through") {
    bothWays(withConf(Mode.key -> "strict") {
      checkNative(sql(Joined))
      for (statement <- Seq("SELECT 1", "SHOW TABLES", "SET a=b", s"EXPLAIN $Joined")) {
        assert(sql(statement).collect().nonEmpty)
      }
      val inMemory = spark.createDataFrame(spark.sparkContext.parallelize(Seq(1 -> 2, 3 -> 4)))
      assert(inMemory.where("_1 > 1").count() == 1)
    })
  }

  test("a mode that does not exist is refused") {
    assert(intercept[Exception](spark.conf.set(Mode.key, "stict")).getMessage.contains("strict"))
  }

  test("EXPLAIN has the reasons before a query runs and after, and so has the SQL tab") {
    bothWays {
      val frame = sql(Shouted)
      def explained = frame.queryExecution.explainString(SimpleMode)
      assert(explained.contains("4 of 4 operators are native") && explained.contains(HostCall))
      assert(sql(s"EXPLAIN FORMATTED $Shouted").head().getString(0).contains(HostCall))
      frame.collect()
      assert(explained.contains("4 of 4 operators are native") && explained.contains(HostCall))
      spark.sparkContext.listenerBus.waitUntilEmpty()
      val shown = spark.sharedState.statusStore.executionsList().last.physicalPlanDescription
      assert(shown.contains(HostCall))
    }
  }

  test("an operator is turned off by any of its names") {
    for (name <- Seq("SortMergeJoin", "accelshuffledhashjoin", " SortMergeJoinExec , Window")) {
      val plan = withConf(DisabledOperators.key -> name)(checkAnswer(sql(Joined)))
      assert(
        plan.reasons.exists(r => r.startsWith("SortMergeJoin") && r.contains("is disabled by")))
    }
  }

  test("every operator in the docs can be turned off") {
    val page = Files.readString(Path.of("../../docs/functions.md"))
    val section = page.split("\n## ").find(_.startsWith("Operators\n")).get
    val listed = "`(\\w+)`".r.findAllMatchIn(section).map(_.group(1)).toSeq
    assert(listed.contains("Sort") && listed.diff(DisabledNames.Operators).isEmpty)
  }

  test("a function of any kind is turned off by its name or an alias") {
    val uses = Seq(
      "UCASE" -> "upper(name)",
      "filter" -> "filter(array(id, k), x -> x > 5)",
      "case" -> "if(k > 1, id, 0)",
      "in" -> "k IN (1, 2)",
      "mean" -> "avg(id)",
      "rank" -> "rank() OVER (PARTITION BY k ORDER BY id)"
    )
    for ((name, call) <- uses) withConf(DisabledFunctions.key -> name) {
      val plan = checkAnswer(sql(s"SELECT $call FROM sales WHERE id > 3"))
      assert((plan.reasons ++ plan.hostCalls).exists(_.contains(" is disabled")), plan)
      assert(plan.native[FilterExec].nonEmpty, plan)
    }
  }

  test("a query runs with the functions that were off when it was planned") {
    def planned(disabled: String, query: String) =
      withConf(DisabledFunctions.key -> disabled, "spark.sql.adaptive.enabled" -> "false") {
        val frame = sql(query)
        frame.queryExecution.executedPlan
        frame
      }
    val sum = planned("", "SELECT sum(k) FROM sales")
    withConf(DisabledFunctions.key -> "sum")(assert(sum.head().getLong(0) == 4500))

    // Only Spark's own evaluation of the call leaves its class on the stack.
    for (use <- Seq("SELECT k % (k - 3) FROM sales", "FROM sales DISTRIBUTE BY k % (k - 3)")) {
      def raisedInCall(disabled: String) = intercept[Exception] {
        planned(disabled, use).collect()
      }.getStackTrace.exists(_.getClassName.endsWith("runtime.Inputs"))
      assert(raisedInCall("%") && !raisedInCall(""), use)
    }
  }

  test("a misspelt setting, operator or function gets one warning, with the nearest name") {
    val settings = Seq(
      "spark.accel.enable" -> "false",
      DisabledOperators.key -> "Windows",
      DisabledFunctions.key -> "regex_replace")
    val logs = Logs.warnings(withConf(settings: _*)(checkNative(sql(Joined))))
    assert(
      logs == Seq(
        "Accel has no setting spark.accel.enable, and ignores it. Did you mean spark.accel.enabled?",
        "Accel has no operator Windows, and ignores it. Did you mean Window?",
        "Accel has no function regex_replace, and ignores it. Did you mean regexp_replace?"
      ))
  }
}
