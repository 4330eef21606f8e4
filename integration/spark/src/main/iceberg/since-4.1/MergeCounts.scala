package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.plans.logical.MergeRows._
import org.apache.spark.sql.connector.write.{BatchWrite, MergeSummaryImpl, WriterCommitMessage}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.datasources.v2.MergeRowsExec
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}

/** The counts of a native MERGE, which go into the summary of Iceberg's snapshot. */
final class MergeCounts extends AdaptiveSparkPlanHelper with Serializable {

  /** The ends of the names of `MergeRowsExec`'s metrics, in the order of `MergeSummaryImpl`. */
  private val names = Seq("Copied", "Deleted", "Updated", "Inserted") ++
    Seq(
      "MatchedUpdated",
      "MatchedDeleted",
      "NotMatchedBySourceUpdated",
      "NotMatchedBySourceDeleted")

  private val metrics =
    names.map(name => name -> SQLMetrics.createMetric(SparkContext.getOrCreate(), name)).toMap

  /** The metrics that count a row for which `clause` is chosen. */
  def of(clause: Instruction, hasSource: Boolean): Seq[SQLMetric] = {
    def changed(how: String) = Seq(how, (if (hasSource) "Matched" else "NotMatchedBySource") + how)
    val counted = clause match {
      case Keep(Copy, _, _) => Seq("Copied")
      case Keep(Insert, _, _) => Seq("Inserted")
      case Keep(Update, _, _) | _: Split => changed("Updated")
      case _ => changed("Deleted")
    }
    counted.map(metrics)
  }

  /** Commits with these counts, or with those of Spark's own operator if that ran in `plan`. */
  def commit(write: BatchWrite, messages: Array[WriterCommitMessage], plan: SparkPlan): Unit = {
    val onSpark = collectFirst(plan) { case merge: MergeRowsExec => merge.metrics }
    val n = names.map(name => onSpark.fold(metrics(name))(_(s"numTargetRows$name")).value)
    write.commit(messages, MergeSummaryImpl(n(0), n(1), n(2), n(3), n(4), n(5), n(6), n(7)))
  }
}
