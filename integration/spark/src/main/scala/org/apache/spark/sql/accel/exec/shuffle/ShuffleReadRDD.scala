package org.apache.spark.sql.accel.exec.shuffle

import org.apache.spark._
import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.ShuffleReadMetricsReporter
import org.apache.spark.sql.accel.exec.fragment.{Input, TaskInput}
import org.apache.spark.sql.accel.shim.ShuffleFiles
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLShuffleReadMetricsReporter}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The blocks that the mappers `[startMap, endMap)` wrote for `[startReducer, endReducer)`.
 *
 * @param rows if there is one block, the part of it to read
 */
private[exec] final case class ShuffleSlice(
    index: Int,
    startMap: Int,
    endMap: Int,
    startReducer: Int,
    endReducer: Int,
    rows: Option[RowRange] = None)
    extends Partition

/** The frames of one [[ShuffleSlice]]. */
private[exec] trait ReduceInput {

  /** The frames, decoded in this JVM, in the order in which the sidecar would read them. */
  def batches(types: Seq[DataType]): Iterator[ColumnarBatch]

  /** The frames, as the input of a fragment. */
  def taskInput: TaskInput
}

/**
 * Reads a native shuffle in the partitions that adaptive execution asks for.
 *
 * Computing this RDD decodes the blocks in the JVM, with no sidecar, and yields batches for Spark's
 * operators. A native reader does not compute it, but takes the blocks through [[ShuffleInput]].
 */
private[exec] final class ShuffleReadRDD(
    dependency: ShuffleWrite.Dependency,
    @transient private val output: Seq[Attribute],
    @transient private val specs: Array[ShufflePartitionSpec],
    metrics: Option[Map[String, SQLMetric]])
    extends RDD[ColumnarBatch](dependency.rdd.context, Nil) {
  private val AllMaps = Int.MaxValue
  private val types = output.map(_.dataType).toVector

  override def getDependencies: Seq[Dependency[_]] = List(dependency)

  override protected def getPartitions: Array[Partition] = Array.tabulate(specs.length) { i =>
    specs(i) match {
      case s: CoalescedPartitionSpec =>
        ShuffleSlice(i, 0, AllMaps, s.startReducerIndex, s.endReducerIndex)
      case s: PartialReducerPartitionSpec =>
        val rows = Some(s).collect { case range: RowRangeSpec => range.rows }
        ShuffleSlice(i, s.startMapIndex, s.endMapIndex, s.reducerIndex, s.reducerIndex + 1, rows)
      case s: PartialMapperPartitionSpec =>
        ShuffleSlice(i, s.mapIndex, s.mapIndex + 1, s.startReducerIndex, s.endReducerIndex)
      case s: CoalescedMapperPartitionSpec =>
        ShuffleSlice(i, s.startMapIndex, s.endMapIndex, 0, s.numReducers)
    }
  }

  override protected def getPreferredLocations(split: Partition): Seq[String] = {
    val tracker = SparkEnv.get.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
    val slice = split.asInstanceOf[ShuffleSlice]
    if (slice.endMap != AllMaps) tracker.getMapLocation(dependency, slice.startMap, slice.endMap)
    else {
      val reducers = slice.startReducer until slice.endReducer
      reducers.flatMap(tracker.getPreferredLocationsForShuffle(dependency, _)).distinct
    }
  }

  override def compute(split: Partition, context: TaskContext): Iterator[ColumnarBatch] =
    new InterruptibleIterator(context, blocks(split, context).batches(types))

  def blocks(split: Partition, context: TaskContext): ReduceInput = {
    val totals = context.taskMetrics().createTempShuffleReadMetrics()
    context.addTaskCompletionListener[Unit](_.taskMetrics().mergeShuffleReadMetrics())
    val reporter =
      metrics.fold[ShuffleReadMetricsReporter](totals)(new SQLShuffleReadMetricsReporter(totals, _))
    val slice = split.asInstanceOf[ShuffleSlice]
    if (ShuffleFiles.areSparksOwn)
      new ShuffleBlocks(dependency.shuffleId, slice, types, context, reporter)
    else {
      val ofFrames = metrics.fold(reporter)(new SQLShuffleReadMetricsReporter(totals, _) {
        override def incRecordsRead(frames: Long): Unit = ()
      })
      val countRows = (rows: Long) => if (metrics.isDefined) reporter.incRecordsRead(rows)
      new ShuffleRecords(dependency.shuffleHandle, slice, context, ofFrames, countRows)
    }
  }
}

private[exec] final class ShuffleInput(read: ShuffleReadRDD) extends Input {
  override def rdd: Option[RDD[_]] = Some(read)

  override def forTask(split: Partition, context: TaskContext): TaskInput =
    read.blocks(split, context).taskInput
}
