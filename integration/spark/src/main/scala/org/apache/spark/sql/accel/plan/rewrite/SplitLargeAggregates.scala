package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec._
import org.apache.spark.sql.execution.{CoalescedPartitionSpec, ShufflePartitionSpec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec

/**
 * Merges an aggregate's groups in more tasks, if a task would have millions of rows.
 *
 * Adaptive execution coalesces partitions by their bytes, and a native shuffle may take only a few
 * bytes for each row. A hash table of millions of groups is far larger than the processor's cache,
 * and is rebuilt each time that it grows:
 * {{{
 * Before:                                        After:
 * HashAggregate                                  HashAggregate
 * +- AQEShuffleRead coalesced, to 2 tasks        +- AQEShuffleRead coalesced, to 29 tasks
 *    +- ShuffleQueryStage of 15 million rows        +- ShuffleQueryStage of 15 million rows
 * }}}
 * The shuffle must be the stage's only partitioned input, and the user must be unable to see its
 * partitions, which [[SkipShuffleSampling]] finds out.
 */
private object SplitLargeAggregates extends Rewrite("SplitLargeAggregates") {

  /** A task of this many rows takes some tens of milliseconds, well above its fixed cost. */
  private val TaskRows = 1 << 19

  override def rewriteStage(stage: SparkPlan, session: SparkSession): SparkPlan = {
    def hasOneInput = stage.collectLeaves().count(NativeBroadcast.unapply(_).isEmpty) == 1
    stage.transformUp { case node @ AccelOperatorExec(_: BaseAggregateExec, _) =>
      node.mapChildren {
        case read: AQEShuffleReadExec if hasOneInput => split(read)
        case other => other
      }
    }
  }

  private def split(read: AQEShuffleReadExec): SparkPlan = (read.child, read.child) match {
    case (stage: ShuffleQueryStageExec, NativeShuffle(shuffle))
        if shuffle.getTagValue(AccelShuffleExchangeExec.Unobserved).isDefined =>
      val specs =
        for (statistics <- stage.mapStats; rows <- shuffle.runtimeStatistics.rowCount)
          yield {
            val bytes = statistics.bytesByPartitionId
            val taskBytes = bytes.sum.toDouble * TaskRows / rows.toDouble
            read.partitionSpecs.flatMap(pieces(_, bytes, taskBytes))
          }
      specs.filter(_.size > read.partitionSpecs.size).fold(read)(AQEShuffleReadExec(stage, _))
    case _ => read
  }

  /** Divides `task` into runs of partitions that each have at least about `taskBytes`. */
  private def pieces(
      task: ShufflePartitionSpec,
      bytes: Array[Long],
      taskBytes: Double): Seq[ShufflePartitionSpec] = task match {
    case CoalescedPartitionSpec(start, end, Some(size)) if size >= 2 * taskBytes && size > 0 =>
      val width = math.ceil((end - start) / (size / taskBytes).floor).toInt
      (start until end).grouped(width).toList.map { run =>
        CoalescedPartitionSpec(run.head, run.last + 1, run.map(bytes).sum)
      }
    case _ => Seq(task)
  }
}
