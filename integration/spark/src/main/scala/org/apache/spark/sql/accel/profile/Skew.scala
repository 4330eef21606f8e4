package org.apache.spark.sql.accel.profile

import scala.collection.compat._

import org.apache.spark.sql.execution.CoalescedPartitionSpec
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.SQLConf.{
  SKEW_JOIN_SKEWED_PARTITION_FACTOR => Factor,
  SKEW_JOIN_SKEWED_PARTITION_THRESHOLD => Threshold
}
import org.apache.spark.util.Utils
import org.apache.spark.util.Utils.bytesToString

/**
 * Finds a skewed shuffle partition that delays its stage, and that adaptive execution did not
 * split.
 */
private object Skew {
  private val MinBytes = 1L << 20

  /** A partition is skewed if it is at least this many times the other tasks' median input. */
  private val MinRatio = 3

  def findings(run: Measurements, conf: SQLConf): Seq[Finding] = {
    val reads = run.nodes.collect { case read: AQEShuffleReadExec => read }
    for {
      stage <- run.nodes.collect { case s: ShuffleQueryStageExec if s.isMaterialized => s }
      sizes <- stage.mapStats.map(_.bytesByPartitionId)
      if sizes.length > 1
      tasks <- reads.find(_.child eq stage).fold(Option(sizes))(taskSizes(_, sizes))
      largest = sizes.max
      // If all partitions were coalesced into one task, there are no other tasks to compare the
      // largest partition with. Compare it with the rest of that task's input.
      others = tasks.sorted.init.filter(_ > 0).padTo(1, sizes.sum - largest)
      if largest >= MinBytes && largest >= MinRatio * Utils.median(others, alreadySorted = true)
    } yield describe(run, stage, largest, Utils.median(sizes, alreadySorted = false), conf)
  }

  /** The bytes that each task read, or None after a skew split or a local shuffle read. */
  private def taskSizes(read: AQEShuffleReadExec, sizes: Array[Long]): Option[Array[Long]] = {
    val whole = read.partitionSpecs.collect { case spec: CoalescedPartitionSpec =>
      sizes.slice(spec.startReducerIndex, spec.endReducerIndex).sum
    }
    Option.when(whole.size == read.partitionSpecs.size)(whole.toArray)
  }

  private def describe(
      run: Measurements,
      stage: ShuffleQueryStageExec,
      largest: Long,
      median: Long,
      conf: SQLConf) = {
    val (threshold, factor) = (conf.getConf(Threshold), conf.getConf(Factor))
    val unmet = Seq(
      (largest <= threshold, s"above ${bytesToString(threshold)}", Threshold.key),
      (largest <= median * factor, s"over $factor times the median", Factor.key)
    ).filter(_._1)
    val spread = "filter out the most frequent keys, or salt them."
    val (why, advice) =
      if (unmet.isEmpty) {
        "splits partitions only for REBALANCE and for some joins, and this shuffle is for neither" ->
          s"To even it out, $spread"
      } else {
        s"splits only a partition that is ${unmet.map(_._2).mkString(" and ")}" ->
          s"If it feeds a join, lower ${unmet.map(_._3).mkString(" and ")}. Otherwise $spread"
      }
    val name = Measurements.name(stage.shuffle)
    Finding(
      "skew",
      name,
      s"$name ${run.detail(stage.shuffle)} has a partition of ${bytesToString(largest)}, " +
        s"against a median of ${bytesToString(median)}. Adaptive execution $why.",
      advice
    )
  }
}
