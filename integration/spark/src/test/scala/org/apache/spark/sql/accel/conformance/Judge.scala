package org.apache.spark.sql.accel.conformance

import scala.collection.compat._

import org.apache.spark.sql.Row
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.plan.Fallbacks
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.Answers
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.{
  GlobalLimit,
  LocalLimit,
  LogicalPlan,
  Offset,
  Project,
  Sort,
  WithCTE
}

object Verdict extends Enumeration {
  val Rejected = Value("rejected by Spark's planner")
  val LeftToSpark = Value("left to Spark entirely")
  val SameRows = Value("same rows")
  val SameError = Value("same error")
  val SeveralErrors = Value("open: Spark raises Accel's error for a part of the query")
  val SkippedRow = Value("open: Spark fails on a row that does not reach the result")
  val OtherPlan = Value("open: Spark gives Accel's answer with other settings")
  val Unrepeatable = Value("open: Spark does not repeat its own answer")
  val WrongRows = Value("WRONG rows")
  val WrongError = Value("WRONG error")

  def isWrong(verdict: Value): Boolean = verdict == WrongRows || verdict == WrongError
}

/**
 * @param succeeded whether the query gave rows
 * @param fallbacks what Spark ran, and why: nothing for a fully native query
 */
final case class Finding(
    verdict: Verdict.Value,
    succeeded: Boolean,
    fallbacks: Seq[String],
    detail: String)

/** Runs queries on both engines, in a session in which Accel is otherwise off. */
final class Judge(spark: SparkSession) {
  import Judge._

  /**
   * A query that is not fully native runs with host expressions as well, so that one unsupported
   * call does not keep the others from being checked.
   *
   * @param ordered whether the order of all rows counts, and not only that of the sort keys
   * @param parts queries that each compute a part of this one
   * @param guarded the same query with null in place of each error, if no failing row reaches its result
   */
  def apply(
      sql: String,
      ordered: Boolean = false,
      parts: => Seq[String] = Nil,
      guarded: => Option[String] = None): Finding = {
    val strict = onAccel(sql, hostExpressions = false)
    val fallbacks = leftToSpark(strict)
    def finding(verdict: Verdict.Value, outcome: Outcome, detail: String = "") =
      Finding(verdict, outcome.result.isRight, fallbacks, detail)

    val mayCallHost = fallbacks.exists(!_.contains(BelowIsSpark))
    val runs = strict +: Option.when(mayCallHost)(onAccel(sql, hostExpressions = true)).toSeq
    val accelerated = runs.filter(_.plan.exists(_.all[AccelExec].nonEmpty))
    if (strict.frame.isEmpty && !mayBeAccels(strict)) {
      finding(Verdict.Rejected, strict, strict.toString)
    } else if (fallbacks.exists(_.contains(PlanningFailed))) {
      finding(Verdict.WrongError, strict, fallbacks.head)
    } else if (strict.frame.nonEmpty && accelerated.isEmpty) finding(Verdict.LeftToSpark, strict)
    else {
      val expected = Outcome.of(spark, sql)
      val differences = for {
        actual <- if (accelerated.isEmpty) runs else accelerated
        detail <- difference(expected, actual, ordered)
      } yield finding(explain(sql, ordered, parts, guarded, expected, actual), expected, detail)
      differences.maxByOption(_.verdict).getOrElse {
        if (expected.frame.isEmpty) finding(Verdict.Rejected, expected, expected.toString)
        else finding(if (expected.result.isRight) Verdict.SameRows else Verdict.SameError, expected)
      }
    }
  }

  /** Whether the engines differ, for whatever reason. */
  def differs(sql: String, ordered: Boolean, hostExpressions: Boolean): Boolean = {
    val (expected, actual) = (Outcome.of(spark, sql), onAccel(sql, hostExpressions))
    difference(expected, actual, ordered).nonEmpty
  }

  private def onAccel(sql: String, hostExpressions: Boolean): Outcome = Outcome.of(
    spark,
    sql,
    AccelConf.Enabled.key -> "true",
    AccelConf.HostExpressions.key -> hostExpressions.toString)

  private def explain(
      sql: String,
      ordered: Boolean,
      parts: => Seq[String],
      guarded: => Option[String],
      expected: Outcome,
      actual: Outcome): Verdict.Value = {
    def agrees(outcome: Outcome, settings: Settings) =
      difference(Outcome.of(spark, sql, settings: _*), outcome, ordered).isEmpty
    val bothRaise = expected.result.isLeft && actual.result.isLeft
    def skipsRows = expected.result.isLeft && actual.result.isRight && guarded.exists { text =>
      difference(Outcome.of(spark, text), actual, ordered).isEmpty
    }

    if (skipsRows) Verdict.SkippedRow
    else if (bothRaise && parts.exists(Outcome.of(spark, _).condition == actual.condition)) {
      Verdict.SeveralErrors
    } else if (!agrees(expected, Nil)) Verdict.Unrepeatable
    else if (expected.result.isRight && actual.result.isLeft) Verdict.WrongError
    else if (OtherPlans.exists(agrees(actual, _))) Verdict.OtherPlan
    else if (expected.result.isRight && actual.result.isRight) Verdict.WrongRows
    else Verdict.WrongError
  }
}

private object Judge {

  /** Marks the reasons that blame the cost of converting a node's input, and none of its calls. */
  private val BelowIsSpark = "format would cost more"

  /** Marks the reason of a stage that Spark ran because Accel's planner has a bug. */
  private val PlanningFailed = "planning failed"

  /** Settings that change the order in which Spark evaluates calls or meets rows. */
  private val OtherPlans: Seq[Settings] = Seq(
    Seq(
      "spark.sql.codegen.wholeStage" -> "false",
      "spark.sql.subexpressionElimination.enabled" -> "false"),
    Seq(
      "spark.sql.autoBroadcastJoinThreshold" -> "-1",
      "spark.sql.shuffle.partitions" -> "1",
      "spark.sql.execution.useObjectHashAggregateExec" -> "false")
  )

  /** Whether a failure to plan could have come from Accel's rules. */
  private def mayBeAccels(outcome: Outcome): Boolean =
    outcome.condition.exists(c => c.startsWith("INTERNAL_ERROR") || c.contains("java."))

  /** The stages above one that failed are never planned, and so have no reasons. */
  private def leftToSpark(outcome: Outcome): Seq[String] = outcome.plan.toSeq.flatMap { plan =>
    if (outcome.result.isRight) plan.reasons else plan.onSpark.flatMap(Fallbacks.reason)
  }

  private def difference(expected: Outcome, actual: Outcome, ordered: Boolean): Option[String] =
    (expected.result, actual.result) match {
      case (Right(spark), Right(accel)) =>
        val frame = expected.frame.get
        val approximate = Answers.isApproximate(frame)
        val keys = sortColumns(frame.queryExecution.analyzed)
        def keysOf(rows: Seq[Row]) = rows.map(row => Row.fromSeq(keys.map(row.get)))
        Answers
          .difference(spark, accel, ordered, approximate)
          .orElse(Answers.difference(keysOf(spark), keysOf(accel), ordered = true, approximate))
      case _ =>
        Option.when(expected.condition != actual.condition)(s"Spark: $expected. Accel: $actual.")
    }

  /** The positions in the result of the leading keys by which the query sorts it. */
  private def sortColumns(query: LogicalPlan): Seq[Int] = {
    def keys(plan: LogicalPlan): Seq[Int] = plan match {
      case sort: Sort if sort.global =>
        sort.order.map(_.child).map {
          case key: Attribute => query.output.indexWhere(_.exprId == key.exprId)
          case _ => -1
        }
      case _: Project | _: GlobalLimit | _: LocalLimit | _: Offset | _: WithCTE =>
        keys(plan.children.last)
      case _ => Nil
    }
    keys(query).takeWhile(_ >= 0)
  }
}
