package org.apache.spark.sql.accel.profile

import scala.collection.compat._

import org.apache.spark.sql.accel.Redaction
import org.apache.spark.sql.accel.exec.{AccelExec, AccelOperatorExec}
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.Fallbacks
import org.apache.spark.sql.accel.profile.Measurements.name
import org.apache.spark.sql.accel.profile.Profile.{count, duration, percent}
import org.apache.spark.sql.accel.search.SearchedColumns
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.FilterExec
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils.bytesToString

/** Looks for the usual causes of a slow query. `docs/diagnosing.md` states the thresholds. */
private final class Findings(run: Measurements, conf: SQLConf) {
  import Findings._

  def all: Seq[Finding] =
    costlyFallbacks ++ spills ++ multiplyingJoins ++ Skew.findings(run, conf) ++ poorPruning

  private def spills = for {
    node <- run.nodes
    bytes = run.metric(node, "spillSize") if bytes > 0
  } yield Finding(
    "spill",
    name(node),
    s"${name(node)} ran out of memory and spilled ${bytesToString(bytes)}.",
    "More memory would help: set spark.memory.offHeap.enabled=true and a larger " +
      "spark.memory.offHeap.size. Or make each task smaller by raising " +
      "spark.sql.shuffle.partitions."
  )

  private def multiplyingJoins = for {
    node <- run.nodes if AccelExec.unwrap(node).isInstanceOf[BaseJoinExec]
    Seq(left, right) <- Some(node.children.flatMap(run.rows))
    out <- run.rows(node) if out >= ManyRows && out >= MinJoinGrowth * left.max(right)
  } yield Finding(
    "join_multiplies",
    name(node),
    s"${name(node)} made ${count(out)} rows out of ${count(left)} and ${count(right)}.",
    "Many rows of each side match one another. Check for a missing join key, or remove " +
      "duplicates from one side, or aggregate it, before the join."
  )

  private def poorPruning = run.nodes.flatMap {
    case filter @ AccelOperatorExec(
          FilterExec(condition, node @ AccelOperatorExec(ScanSource(source), _)),
          _) =>
      val columns = Redaction.parts(conf, boundedColumns(condition).mkString(","))
      val searched =
        if (source.indexSite.isEmpty || run.metric(node, "indexBytesRead") > 0) ""
        else Redaction.parts(conf, SearchedColumns.of(condition).mkString(", "))
      val read = run.metric(node, "scannedRows")
      val skipped =
        node.metrics.keys.toSeq.filter(_.startsWith("rowsSkipped")).map(run.metric(node, _)).sum
      // Rows that a runtime filter removed in the scan might have passed the query's own filter, so
      // count them as kept by it.
      val kept = run.metric(filter, "numOutputRows") + run.metric(node, "rowsRemovedByJoinFilters")
      val advice = Option.when(columns.nonEmpty) {
        s"Sort or partition the table by $columns when writing it. To see its layout, run: " +
          s"accel inspect FOLDER --columns $columns"
      } ++ Option.when(searched.nonEmpty) {
        "A search index would skip most of it, with no change to the data. To build one, run: " +
          s"accel_spark.index(spark, TABLE, [$searched])"
      }
      val couldPrune = advice.nonEmpty && run.metric(node, "rowGroupsRead") > 0
      Option.when(couldPrune && read >= ManyRows && skipped < read && kept <= read * MaxKeptShare) {
        Finding(
          "poor_pruning",
          name(node),
          s"${name(node)} read ${count(read)} of ${count(read + skipped)} rows for a filter " +
            s"that kept at most ${count(kept)}.",
          advice.mkString(". ")
        )
      }
    case _ => None
  }

  private def costlyFallbacks = for {
    work <- run.work if work.seconds >= CostlySeconds && run.share(work.seconds) >= CostlyShare
    causes = work.nodes.flatMap(Fallbacks.decision).flatMap(_.causes).distinct if causes.nonEmpty
  } yield Finding(
    "costly_fallback",
    work.name,
    s"${work.name} took ${duration(work.seconds)}, ${percent(run.share(work.seconds))} of the " +
      s"tasks' time. ${causes.mkString("", ". ", ".")}",
    "Use built-in functions instead of a UDF. If that does not apply, filter or aggregate " +
      "before this step, so that it sees fewer rows."
  )
}

private object Findings extends PredicateHelper {
  private val ManyRows = 100000
  private val MinJoinGrowth = 10
  private val MaxKeptShare = 0.05
  private val CostlyShare = 0.2
  private val CostlySeconds = 0.1

  /** The user's columns that a filter bounds. A table format may add a filter on one of its own. */
  private def boundedColumns(filter: Expression): Seq[String] =
    splitConjunctivePredicates(filter).flatMap(boundedColumn).distinct.filterNot(_.startsWith("__"))

  /** The column whose min/max statistics could be used to skip data for `condition`, if any. */
  private def boundedColumn(condition: Expression): Option[String] = condition match {
    case BinaryComparison(column: Attribute, _: Literal) => Some(column.name)
    case BinaryComparison(_: Literal, column: Attribute) => Some(column.name)
    case StartsWith(column: Attribute, _: Literal) => Some(column.name)
    case In(column: Attribute, _) => Some(column.name)
    case InSet(column: Attribute, _) => Some(column.name)
    case Or(left, right) => boundedColumn(left).filter(boundedColumn(right).contains)
    case _ => None
  }
}
