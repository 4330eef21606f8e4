package org.apache.spark.sql.accel.profile

import scala.collection.compat._

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.NativeShuffle
import org.apache.spark.sql.accel.exec.shuffle.HotKey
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
 * Finds a skewed shuffle partition that delays its stage, and that neither adaptive execution nor
 * the rewrite `SpreadHotKeys` split.
 */
private object Skew {
  private val MinBytes = 1L << 20
  private val MinRows = 100000L

  /** A partition is skewed if it is at least this many times the other tasks' median input. */
  private val MinRatio = 3

  def findings(run: Measurements, conf: SQLConf): Seq[Finding] = {
    val reads = run.nodes.collect { case read: AQEShuffleReadExec => read }
    val stages = run.nodes.collect { case s: ShuffleQueryStageExec if s.isMaterialized => s }
    for {
      stage <- stages.distinct
      bytes <- stage.mapStats.map(_.bytesByPartitionId) if bytes.length > 1
      tasks <- tasksOf(reads.filter(_.child eq stage), bytes.length)
      counts = NativeShuffle.unapply(stage).map(_.rowCounts)
      rows = counts.map(c => Array.tabulate(bytes.length)(c.rows(_).round))
      partition <- skewed(bytes, tasks, MinBytes).orElse(rows.flatMap(skewed(_, tasks, MinRows)))
    } yield {
      val median = Utils.median(bytes, alreadySorted = false)
      describe(run, stage, bytes(partition), median, counts.flatMap(_.hotKey(partition)), conf)
    }
  }

  /** The partitions that each task read, or None after a split or a local shuffle read. */
  private def tasksOf(reads: Seq[AQEShuffleReadExec], partitions: Int): Option[Seq[Range]] = {
    val specs = reads.flatMap(_.partitionSpecs)
    val whole = specs.collect { case spec: CoalescedPartitionSpec =>
      spec.startReducerIndex until spec.endReducerIndex
    }
    if (reads.isEmpty) Some((0 until partitions).map(p => p until p + 1))
    else Option.when(whole.size == specs.size)(whole)
  }

  /** The largest partition by these sizes, if it is skewed. */
  private def skewed(sizes: Array[Long], tasks: Seq[Range], least: Long): Option[Int] = {
    val largest = sizes.max
    // If all partitions were coalesced into one task, there are no other tasks to compare the
    // largest partition with. Compare it with the rest of that task's input.
    val others = tasks.map(_.map(sizes).sum).sorted.init.filter(_ > 0).padTo(1, sizes.sum - largest)
    val median = Utils.median(others.toArray, alreadySorted = true)
    Option.when(largest >= least && largest >= MinRatio * median)(sizes.indexOf(largest))
  }

  private def describe(
      run: Measurements,
      stage: ShuffleQueryStageExec,
      largest: Long,
      median: Long,
      hotKey: Option[HotKey],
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
    val cause = hotKey.fold("") { key =>
      val which = if (key.isNull) "a null key" else "the same key"
      s" About ${Profile.count(key.rows)} of its rows have $which."
    }
    val name = Measurements.name(stage.shuffle)
    Finding(
      "skew",
      name,
      s"$name ${run.detail(stage.shuffle)} has a partition of ${bytesToString(largest)}, " +
        s"against a median of ${bytesToString(median)}.$cause Adaptive execution $why.",
      s"Accel spreads a join's partition from ${AccelConf.HotKeyRows.key} rows, unless something " +
        s"above the join relies on its partitions, as a window on its key does. $advice"
    )
  }
}
