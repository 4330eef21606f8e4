package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.exec.{AccelShuffleExchangeExec, NativeShuffle}
import org.apache.spark.sql.accel.exec.shuffle.{RowCounts, RowRange, RowRangeSpec}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS

/**
 * One of the finished native shuffles that a join reads.
 *
 * @param node the stage, or the `AQEShuffleReadExec` above it
 * @param tasks the partitions that each task was going to read
 */
private final class JoinInput private (
    val node: SparkPlan,
    stage: ShuffleQueryStageExec,
    shuffle: AccelShuffleExchangeExec,
    val tasks: Seq[Range]) {
  val counts: RowCounts = shuffle.rowCounts
  private val bytes = stage.mapStats.get.bytesByPartitionId

  /** A replacement for `node` that has one task for each spec. */
  def reading(specs: Seq[ShufflePartitionSpec]): SparkPlan = AQEShuffleReadExec(stage, specs)

  def whole(partitions: Range): ShufflePartitionSpec =
    CoalescedPartitionSpec(partitions.start, partitions.end, partitions.map(bytes).sum)

  /** Divides a partition into pieces of about `target` rows. */
  def pieces(partition: Int, target: Double): Seq[ShufflePartitionSpec] = {
    val (blocks, exact) = (counts.blockRows(partition), counts.exactBlockRows(partition))
    val bytesPerRow = bytes(partition) / counts.rows(partition).max(1)
    TaskLayout.pack(blocks.indices, blocks, target).flatMap { mappers =>
      val rows = mappers.map(blocks).sum
      val (parts, size) = ((rows / target).round, (rows * bytesPerRow).toLong)
      exact.get(mappers.start) match {
        case Some(total) if mappers.size == 1 && parts > 1 && shuffle.allowsRowRanges =>
          (0L until parts).map { i =>
            val range = RowRange(total * i / parts, total * (i + 1) / parts, total)
            new RowRangeSpec(partition, mappers.start, range, range.share(size))
          }
        case _ => Seq(PartialReducerPartitionSpec(partition, mappers.start, mappers.end, size))
      }
    }
  }
}

private object JoinInput {

  /** None if `node` is anything else, or if Spark has already split one of its partitions. */
  def of(node: SparkPlan): Option[JoinInput] = {
    def input(stage: SparkPlan)(tasks: Int => Seq[Range]) = (stage, stage) match {
      case (stage: ShuffleQueryStageExec, NativeShuffle(shuffle))
          if shuffle.shuffleOrigin == ENSURE_REQUIREMENTS && stage.mapStats.isDefined =>
        Some(new JoinInput(node, stage, shuffle, tasks(shuffle.numPartitions)))
      case _ => None
    }
    node match {
      case read: AQEShuffleReadExec =>
        val tasks = read.partitionSpecs.collect { case spec: CoalescedPartitionSpec =>
          spec.startReducerIndex until spec.endReducerIndex
        }
        input(read.child)(_ => tasks).filter(_ => tasks.size == read.partitionSpecs.size)
      case _ => input(node)(partitions => (0 until partitions).map(p => p until p + 1))
    }
  }
}

/**
 * Finds the hot partitions of shuffles that are read together, and chooses the sizes of the tasks
 * that replace them. All sizes are in rows, summed over the shuffles.
 *
 * @param minRows the fewest rows that a hot partition has
 * @param cores how many tasks can run at once
 */
private final class TaskLayout(val inputs: Seq[JoinInput], minRows: Long, cores: Int) {
  import TaskLayout._

  private val tasks = inputs.head.tasks
  private val rows = (0 until inputs.head.counts.partitions).map { partition =>
    inputs.map(_.counts.rows(partition)).sum
  }
  private val isHeavy = {
    val least = (2 * median(rows)).max(minRows.toDouble)
    rows.map(_ >= least)
  }

  /**
   * The rows of an ordinary task, which new tasks are made to match. The lower bound is for a join
   * whose rows are nearly all hot, and limits how many tasks are added.
   */
  val typical: Double = {
    val ordinary = tasks.filterNot(_.exists(isHeavy)).map(_.map(rows).sum)
    median(ordinary).max(rows.sum / (2 * tasks.size.max(cores))).max(MinTaskRows)
  }

  /** The partitions that are larger than an ordinary task, and make their own task a straggler. */
  val hot: Seq[Int] = tasks
    .filter(_.map(rows).sum > Straggling * typical)
    .flatMap(_.filter(partition => isHeavy(partition) && rows(partition) > typical))

  /** Whether a hot partition alone takes twice as long as all the rows would on all the cores. */
  def leavesCoresIdle: Boolean = hot.exists(rows(_) > 2 * rows.sum / cores)

  /** The input that has the most rows in a partition. */
  def largest(partition: Int): JoinInput = inputs.maxBy(_.counts.rows(partition))

  /** The tasks for all partitions but `excluded`. What shared a task with one is packed anew. */
  def tasksWithout(excluded: Seq[Int]): Seq[Task] = tasks
    .flatMap { task =>
      val gaps = excluded.filter(task.contains).sorted
      val runs = (task.start +: gaps.map(_ + 1)).zip(gaps :+ task.end)
      if (gaps.isEmpty) Seq(task)
      else runs.flatMap { case (start, end) => pack(start until end, rows, typical) }
    }
    .map(partitions => Task(partitions.start, _.whole(partitions)))

  /**
   * Tasks that each read a piece of `split` in one partition, and all of the other inputs. A piece
   * has at least half as many rows as are repeated beside it, which bounds the added work.
   */
  def spread(partition: Int, split: JoinInput): Seq[Task] = {
    val repeated = rows(partition) - split.counts.rows(partition)
    split.pieces(partition, (typical - repeated).max(repeated / 2)).map { piece =>
      Task(partition, in => if (in eq split) piece else in.whole(partition until partition + 1))
    }
  }

  /** `plan`, with each of its inputs read by the tasks `by`, in the order of their partitions. */
  def read(plan: SparkPlan, by: Seq[Task]): SparkPlan = inputs.find(_.node eq plan) match {
    // Spark refuses a read with no tasks.
    case Some(input) if by.isEmpty => input.reading(Seq(input.whole(0 until 0)))
    case Some(input) => input.reading(by.sortBy(_.firstPartition).map(_.spec(input)))
    case None => plan.mapChildren(read(_, by))
  }
}

private object TaskLayout {

  /** A task of the join: what it reads of each input. */
  final case class Task(firstPartition: Int, spec: JoinInput => ShufflePartitionSpec)

  /** A task is a straggler if it has this many times the rows of an ordinary one. */
  private val Straggling = 1.5
  private val MinTaskRows = 100.0

  private def median(values: Seq[Double]): Double =
    if (values.isEmpty) 0 else values.sorted.apply(values.size / 2)

  /**
   * Groups neighbours among `items` so that each group has about `target` rows. An item with more
   * is a group by itself.
   */
  def pack(items: Range, rows: Int => Double, target: Double): Seq[Range] = {
    var held = 0.0
    val starts = items.filter { item =>
      val isFirst = item == items.start || held + rows(item) / 2 > target || rows(item) > target
      held = rows(item) + (if (isFirst) 0 else held)
      isFirst
    }
    starts.zip(starts.drop(1) :+ items.end).map { case (start, end) => start until end }
  }
}
