package org.apache.spark.sql.accel.conformance

import scala.collection.compat._
import scala.collection.mutable

import org.apache.spark.sql.accel.conformance.Sql.{Guard, Guarded}
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.SparkApi
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BindReferences, Expression}
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions
import org.apache.spark.sql.catalyst.plans.logical.Project

/**
 * Writes a random query's text with guards. A guard is a `CASE WHEN id NOT IN (3, 17) THEN e END`
 * that keeps the expression `e` away from the rows on which it raises an error.
 *
 * The tables are full of edge values, so without guards nearly every query would raise some error,
 * and its other results would go unchecked. The failing rows are found by running each expression
 * in Spark's interpreter. Both engines then run the same text.
 */
private final class Guards(spark: SparkSession, tables: Seq[Table]) {
  private val rows: Map[String, Seq[InternalRow]] = tables.map { table =>
    val all = spark.table(table.name).queryExecution.executedPlan.executeCollect()
    table.name -> all.toSeq.distinctBy(_.getInt(0))
  }.toMap

  /** The query's SQL. An expression that Spark's analyzer rejects is replaced by a null. */
  def text(query: Sql): String = text(query, guardAll = false)

  /** The query's SQL with a guard on every expression, so that a failing row gives null. */
  def guardedText(query: Sql): String = text(query, guardAll = true)

  private def text(query: Sql, guardAll: Boolean): String = spark.withActive {
    val calls = query.guarded.filter(_.body.arguments.nonEmpty).distinct
    val failing = failingIn(calls)
    val leaking = calls.find(call => call.guard == Guard.Leaky && failing(call).exists(_.nonEmpty))
    def guarded(call: Guarded) =
      failing.getOrElse(call, Some(Nil)).fold(call.body.nullLiteral) { ids =>
        val through = Option.when(leaking.contains(call))(ids(call.unguarded.length % ids.size))
        val skipped =
          if (call.guard == Guard.Absent && !guardAll) Nil else ids.filterNot(through.contains)
        if (skipped.isEmpty) call.unguarded
        else s"CASE WHEN id NOT IN (${skipped.mkString(", ")}) THEN ${call.unguarded} END"
      }
    val exposed = calls.filter(_.guard == Guard.Absent).flatMap(failing(_)).flatten
    query.text(guarded, failing = (-1 +: exposed.distinct.sorted).mkString(", "))
  }

  /** The calls that fail on some rows but not on all. If there are none, just the first call. */
  def partlyFailing(calls: Seq[Guarded]): Seq[Guarded] = spark.withActive {
    val failing = failingIn(calls)
    val chosen =
      calls.filter(c => failing(c).exists(ids => ids.nonEmpty && ids.size < rows(c.table).size))
    if (chosen.isEmpty) calls.take(1) else chosen
  }

  /** Caches the ids of the failing rows by call, ANSI mode and time zone. */
  private val known = mutable.Map.empty[(Guarded, Boolean, String), Option[Seq[Int]]]

  private def failingIn(calls: Seq[Guarded]): Map[Guarded, Option[Seq[Int]]] = {
    val conf = spark.sessionState.conf
    def key(call: Guarded) = (call, conf.ansiEnabled, conf.sessionLocalTimeZone)
    for ((table, unknown) <- calls.filterNot(call => known.contains(key(call))).groupBy(_.table)) {
      known ++= failingRows(table, unknown).map { case (call, ids) => key(call) -> ids }
    }
    calls.map(call => call -> known(key(call))).toMap
  }

  private def failingRows(table: String, calls: Seq[Guarded]): Seq[(Guarded, Option[Seq[Int]])] =
    Raised.catching(bound(table, calls)) match {
      case Right(expressions) => calls.zip(expressions.map(failingIds(table, _)))
      case Left(error) if calls.size == 1 =>
        Console.err.println(s"Spark rejects ${calls.head.unguarded}: ${error.condition}")
        Seq(calls.head -> None)
      case Left(_) => calls.grouped((calls.size + 1) / 2).flatMap(failingRows(table, _)).toSeq
    }

  /**
   * The ids of the rows on which `e` raises an error. None if Spark runs out of memory, as it does
   * when the end position of a binary `substring` overflows.
   */
  private def failingIds(table: String, e: Expression): Option[Seq[Int]] =
    try Some(rows(table).filter(row => Raised.catching(e.eval(row)).isLeft).map(_.getInt(0)))
    catch { case _: OutOfMemoryError => None }

  private def bound(table: String, calls: Seq[Guarded]): Seq[Expression] = {
    val list = calls.map(call => s"${call.unguarded} AS c").mkString(", ")
    val analyzed = spark.sql(s"SELECT $list FROM $table").queryExecution.analyzed
    val project = ReplaceExpressions(analyzed).asInstanceOf[Project]
    BindReferences.bindReferences(project.projectList.map(SparkApi.inlined), project.child.output)
  }
}
