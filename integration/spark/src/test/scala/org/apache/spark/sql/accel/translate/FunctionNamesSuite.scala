package org.apache.spark.sql.accel.translate

import java.util.Locale

import scala.util.Try

import org.apache.spark.sql.{DataFrame, Encoder, Encoders}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.plan.Fallbacks
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan, SparkApi}
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.optimizer.{ConstantFolding, ConvertToLocalRelation}
import org.apache.spark.sql.catalyst.plans.logical.{OneRowRelation, Range}
import org.apache.spark.sql.expressions.Aggregator
import org.apache.spark.sql.functions.{col, udaf, udf}

/** Fallback reasons name functions as SQL spells them. The queries are planned, but not run. */
class FunctionNamesSuite extends AccelSuite {
  import FunctionNamesSuite._

  /** The reasons of the operators and host expressions, with host expressions on and off. */
  private def reasons(query: => DataFrame): Seq[String] =
    Seq("true", "false").flatMap { hostExpressions =>
      withConf(
        AccelConf.HostExpressions.key -> hostExpressions,
        "spark.sql.adaptive.enabled" -> "false",
        "spark.sql.optimizer.excludedRules" ->
          Seq(ConstantFolding, ConvertToLocalRelation).map(_.ruleName).mkString(",")
      ) {
        val plan = new ExecutedPlan(query.queryExecution.executedPlan)
        plan.nodes.flatMap(Fallbacks.reason) ++ plan.hostCalls
      }
    }.distinct

  /** Gives a SELECT without FROM a native input, so that its projection can be native too. */
  private def overRange(sql: String): DataFrame = {
    val plan = spark.sql(sql).queryExecution.analyzed.transformUp { case _: OneRowRelation =>
      Range(0, 1, 1, 1)
    }
    SparkApi.ofRows(spark, plan)
  }

  /** Each query in the documentation of Spark's built-in functions, with its reasons. */
  private lazy val examples: Seq[(String, Seq[String])] = {
    val queries = FunctionRegistry.expressions.values.toSeq
      .flatMap { case (info, _) => Example.findAllMatchIn(info.getExamples).map(_.group(1)) }
      .distinct
      .sorted
    // A few examples need a setting or a table, and plain Spark cannot analyze them either.
    val valid = queries.filter(sql => Try(spark.sql(sql)).isSuccess)
    assert(valid.size > 700 && valid.size > queries.size * 0.9, queries.diff(valid))
    valid.map(sql => sql -> reasons(overRange(sql)))
  }

  test("no reason for a built-in function holds the name of a class or a package") {
    val wrong =
      for ((sql, all) <- examples; reason <- all if holdsClassName(reason)) yield s"$sql: $reason"
    assert(wrong.isEmpty, wrong.mkString("\n", "\n", ""))
  }

  test("a reason names a built-in function as the query spells it") {
    val named = for {
      (sql, all) <- examples
      reason <- all
      name <- Named.findAllMatchIn(reason).map(_.group(1))
    } yield (sql, name, reason)
    assert(named.map(_._2).distinct.size > 80)
    val wrong = named.filterNot { case (sql, name, _) =>
      val written = sql.toLowerCase(Locale.ROOT).split("\\W+").toSet
      written(name) || written.exists(OtherNames.get(_).contains(name))
    }
    assert(wrong.isEmpty, wrong.mkString("\n", "\n", ""))
  }

  test("no reason for a built-in function has to describe an internal operation") {
    val wrong = examples.filter(_._2.exists(r => r.contains("internal") || r.contains("Java code")))
    assert(wrong.isEmpty, wrong.mkString("\n", "\n", ""))
  }

  test("no reason for user code or another file format holds the name of a class") {
    def numbers = spark.range(9)
    val orc = tempPath()
    numbers.write.orc(orc)
    val queries = Seq[(String, () => DataFrame)](
      "unnamed user-defined" -> (() => numbers.select(udf((n: Long) => n).apply(col("id")))),
      "unnamed user-defined" -> (() => numbers.select(udaf(Total, Encoders.scalaLong)(col("id")))),
      "typed Dataset" -> (() => numbers.filter((n: java.lang.Long) => n > 1).toDF()),
      "typed Dataset" -> (() => numbers.toDF().map(_.mkString)(Encoders.STRING).toDF()),
      "the file format orc" -> (() => spark.read.orc(orc))
    )
    for ((expected, query) <- queries) {
      val all = reasons(query())
      assert(all.exists(_.contains(expected)) && !all.exists(holdsClassName), all)
    }
  }
}

private object FunctionNamesSuite {
  private val Example = """(?s)> (SELECT\b.*?);[ ]*\n""".r
  private val Named = """\bfunction ([^\s(,]+)(?:\(| is | has )""".r

  /**
   * Functions for which a reason cannot have the written name, and the name that it has instead.
   */
  private val OtherNames = Map(
    // Spark rewrites these to another function.
    "assert_true" -> "raise_error",
    "make_timestamp_ltz" -> "make_timestamp",
    "try_make_timestamp" -> "make_timestamp",
    "try_make_timestamp_ltz" -> "make_timestamp",
    "xpath_number" -> "xpath_double",
    // The sidecar gives these reasons, and knows only one name for each function.
    "percentile_approx" -> "approx_percentile",
    "percentile_cont" -> "percentile",
    "signum" -> "sign"
  )

  /** Operators are named as Spark's plans show them, and settings by their keys. */
  private def holdsClassName(reason: String): Boolean = {
    val rest = reason.replaceAll("""operator \w+|spark\.[\w.]+""", "")
    """[a-z][A-Z]|\w\.[A-Za-z]|\$""".r.findFirstIn(rest).isDefined
  }

  private object Total extends Aggregator[Long, Long, Long] {
    override def zero: Long = 0
    override def reduce(sum: Long, n: Long): Long = sum + n
    override def merge(a: Long, b: Long): Long = a + b
    override def finish(sum: Long): Long = sum
    override def bufferEncoder: Encoder[Long] = Encoders.scalaLong
    override def outputEncoder: Encoder[Long] = Encoders.scalaLong
  }
}
