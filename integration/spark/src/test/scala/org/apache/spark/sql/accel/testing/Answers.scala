package org.apache.spark.sql.accel.testing

import scala.util.control.NonFatal

import org.apache.commons.lang3.exception.ExceptionUtils

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateFunction,
  First,
  Last,
  Max,
  Min
}
import org.apache.spark.sql.types.{DoubleType, FloatType}

/**
 * Compares Accel with Spark: the same rows bit for bit, or the same error condition. Only a query
 * that computes a floating-point aggregate may differ, by 1e-9 relative.
 */
object Answers {
  private val Tolerance = 1e-9

  /** Runs `query` with Accel off and then on, and returns the plan that Accel ran. */
  def compare(spark: SparkSession, ordered: Boolean)(query: => DataFrame): ExecutedPlan = {
    val expected = withConf(spark, AccelConf.Enabled.key -> "false")(query.collect().toSeq)
    withConf(spark, AccelConf.Enabled.key -> "true") {
      val frame = query
      val actual =
        try frame.collect().toSeq
        catch {
          case NonFatal(e) => throw new AssertionError(s"Accel fails where Spark answers: $e", e)
        }
      val plan = new ExecutedPlan(frame.queryExecution.executedPlan)
      difference(expected, actual, ordered, isApproximate(frame)).foreach { what =>
        throw new AssertionError(s"$what\n$plan")
      }
      plan
    }
  }

  /** Checks that `query` fails with `condition` both ways, and returns the plan that Accel tried. */
  def compareErrors(spark: SparkSession, condition: String)(query: => DataFrame): ExecutedPlan = {
    val plans = for (enabled <- Seq("false", "true")) yield {
      withConf(spark, AccelConf.Enabled.key -> enabled) {
        val frame = query
        val failure = failureOf(frame)
        if (!failure.map(name).contains(condition)) {
          val message = s"With Accel enabled=$enabled, expected $condition but got $failure"
          throw new AssertionError(message, failure.orNull)
        }
        new ExecutedPlan(frame.queryExecution.executedPlan)
      }
    }
    plans.last
  }

  /** The condition with which `query` fails, if it does. */
  def conditionOf(query: DataFrame): Option[String] = failureOf(query).map(name)

  private def failureOf(query: DataFrame): Option[Throwable] =
    try { query.collect(); None }
    catch { case NonFatal(e) => Some(e) }

  /** Spark 3.5 wraps a task's error in an exception about the job, which has no condition. */
  private def name(failure: Throwable): String =
    ExceptionUtils
      .getThrowables(failure)
      .collectFirst { case e: SparkThrowable if Errors.condition(e) != null => Errors.condition(e) }
      .getOrElse(ExceptionUtils.getRootCause(failure).getClass.getName)

  def withConf[T](spark: SparkSession, settings: (String, String)*)(body: => T): T = {
    val before = spark.conf.getAll
    settings.foreach { case (key, value) => spark.conf.set(key, value) }
    try body
    finally {
      for ((key, _) <- settings) before.get(key).fold(spark.conf.unset(key))(spark.conf.set(key, _))
    }
  }

  /** How the rows differ, if they do. */
  def difference(
      expected: Seq[Row],
      actual: Seq[Row],
      ordered: Boolean,
      approximate: Boolean): Option[String] = {
    def arranged(rows: Seq[Row]) =
      if (ordered) rows else rows.map(row => text(row, approximate) -> row).sortBy(_._1).map(_._2)
    val pairs =
      arranged(expected).map(Option(_)).zipAll(arranged(actual).map(Option(_)), None, None)
    pairs.zipWithIndex.collectFirst {
      case ((spark, accel), i) if !spark.zip(accel).exists(p => same(p._1, p._2, approximate)) =>
        def show(row: Option[Row]) = row.fold("nothing")(text(_, approximate = false))
        s"Spark has ${expected.size} rows and Accel ${actual.size}. " +
          s"At row $i Spark has ${show(spark)} and Accel ${show(accel)}."
    }
  }

  def isApproximate(frame: DataFrame): Boolean =
    frame.queryExecution.optimizedPlan
      .collectWithSubqueries { case node => node.expressions }
      .flatten
      .exists(_.exists {
        case _: Min | _: Max | _: First | _: Last => false
        case call: AggregateFunction => call.dataType == DoubleType || call.dataType == FloatType
        case _ => false
      })

  private def same(a: Any, b: Any, approximate: Boolean): Boolean = (a, b) match {
    case (x: Double, y: Double) if approximate && (x - y).abs < Double.PositiveInfinity && x != y =>
      (x - y).abs <= Tolerance * x.abs.max(y.abs)
    case (x: Row, y: Row) => same(x.toSeq, y.toSeq, approximate)
    case (x: collection.Seq[_], y: collection.Seq[_]) =>
      x.corresponds(y)(same(_, _, approximate))
    case _ => text(a, approximate = false) == text(b, approximate = false)
  }

  /** A text form that is distinct for distinct values. With `approximate`, doubles are rounded. */
  private def text(value: Any, approximate: Boolean): String = {
    def all(values: Iterable[Any]) = values.map(text(_, approximate))
    value match {
      case null => "NULL"
      case x: Double if approximate => f"$x%.6e"
      case string: String => s"'${string.replace("'", "''")}'"
      case bytes: Array[Byte] => bytes.map(b => f"$b%02x").mkString("X'", "", "'")
      case row: Row => all(row.toSeq).mkString("(", ", ", ")")
      case map: collection.Map[_, _] =>
        all(map.toSeq.map { case (k, v) => Row(k, v) }).toSeq.sorted.mkString("{", ", ", "}")
      case items: collection.Seq[_] => all(items).mkString("[", ", ", "]")
      case other => other.toString
    }
  }
}
