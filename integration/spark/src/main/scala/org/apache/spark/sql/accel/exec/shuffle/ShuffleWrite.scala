package org.apache.spark.sql.accel.exec.shuffle

import org.apache.spark.{PartitionIdPassthrough, ShuffleDependency, SparkEnv, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.shuffle.{
  IndexShuffleBlockResolver,
  ShuffleWriteMetricsReporter,
  ShuffleWriteProcessor
}
import org.apache.spark.shuffle.sort.SortShuffleManager
import org.apache.spark.sql.accel.SparkCalls
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLShuffleWriteMetricsReporter}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.collection.OpenHashSet

/**
 * Runs a [[MapTask]], and commits its file as Spark's sort shuffle would.
 *
 * @param metrics the metrics of the exchange, or None for a shuffle that the plan does not show
 * @param checksumRows whether to report a checksum of the rows, by which Spark detects that a retry
 *   wrote different rows
 * @param sizes estimates the block sizes to report, or None to report the true sizes
 */
private[exec] final class ShuffleWrite(
    metrics: Option[Map[String, SQLMetric]],
    checksumRows: Boolean,
    sizes: Option[BlockSizeEstimator])
    extends ShuffleWriteProcessor {

  override protected def createMetricsReporter(
      context: TaskContext): ShuffleWriteMetricsReporter = {
    val totals = context.taskMetrics().shuffleWriteMetrics
    metrics.fold[ShuffleWriteMetricsReporter](totals)(new SQLShuffleWriteMetricsReporter(totals, _))
  }

  override def write(
      inputs: Iterator[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      mapIndex: Int,
      context: TaskContext): MapStatus = {
    val (_, task) = inputs.next().asInstanceOf[(Int, MapTask)]
    val resolver = ShuffleWrite.resolver
    // Register this task in taskIdMapsForShuffle. When SortShuffleManager removes a shuffle, it
    // deletes only the files of the tasks that are listed there.
    val mapIds =
      resolver.taskIdMapsForShuffle.computeIfAbsent(dep.shuffleId, _ => new OpenHashSet[Long](16))
    mapIds.synchronized(mapIds.add(mapId))

    val committed = resolver.getDataFile(dep.shuffleId, mapId)
    val file = resolver.createTempFile(committed)
    try {
      val MapTask.Result(lengths, rows, rowBytes, nanos, checksum) =
        task.writeShuffle(file, checksumRows)
      val reporter = createMetricsReporter(context)
      reporter.incBytesWritten(lengths.sum)
      reporter.incRecordsWritten(rows)
      reporter.incWriteTime(nanos)
      // Frames carry their own checksums, so no checksum file is written. If an earlier attempt has
      // already committed, this call overwrites `lengths` with that attempt's lengths.
      resolver.writeMetadataFileAndCommit(dep.shuffleId, mapId, lengths, Array.empty, file)
      val reported = sizes.fold(lengths)(_.estimate(committed, lengths, rowBytes, mapIndex))
      MapStatus(SparkEnv.get.blockManager.shuffleServerId, reported, mapId, checksum)
    } finally file.delete()
  }
}

private[exec] object ShuffleWrite {
  type Dependency = ShuffleDependency[Int, MapTask, MapTask]

  /**
   * Spark's manager of this executor's shuffle files. The cast is safe, because the planner makes a
   * shuffle native only under a `SortShuffleManager`.
   */
  def resolver: IndexShuffleBlockResolver =
    SparkCalls.shuffleManager.asInstanceOf[SortShuffleManager].shuffleBlockResolver

  /**
   * The dependency for the shuffle that `tasks` write.
   *
   * @param repeatable whether all attempts at a task are sure to write equivalent rows (see
   *   [[Retries]]), in which case no row checksum is computed
   */
  def dependency(
      tasks: RDD[(Int, MapTask)],
      partitions: Int,
      metrics: Option[Map[String, SQLMetric]],
      repeatable: Boolean,
      sizes: Option[BlockSizeEstimator] = None): Dependency = {
    val conf = SQLConf.get
    val compared =
      conf.shuffleOrderIndependentChecksumEnabled || conf.shuffleChecksumMismatchFullRetryEnabled
    val dependency = SparkCalls.shuffleDependency(
      tasks,
      new PartitionIdPassthrough(partitions),
      new ShuffleWrite(metrics, checksumRows = compared && !repeatable, sizes),
      conf)
    // Push-based shuffle needs Spark's own writer to push the blocks, so turn it off.
    dependency.setShuffleMergeAllowed(false)
    dependency
  }
}
