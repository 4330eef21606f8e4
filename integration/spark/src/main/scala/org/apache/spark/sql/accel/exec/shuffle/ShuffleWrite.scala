package org.apache.spark.sql.accel.exec.shuffle

import java.io.File

import org.apache.spark.{PartitionIdPassthrough, ShuffleDependency, SparkEnv, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.{CompressedMapStatus, HighlyCompressedMapStatus, MapStatus}
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter
import org.apache.spark.sql.accel.shim.{
  MapOutputWriter,
  RowChecksums,
  ShuffleDependencies,
  ShuffleFiles
}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLShuffleWriteMetricsReporter}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.storage.BlockManagerId
import org.apache.spark.util.CollectionAccumulator

/**
 * Runs a [[MapTask]], and commits its file as Spark's sort shuffle would. Under another shuffle
 * manager, it sends the file's frames as [[ShuffleRecords]] instead.
 *
 * @param metrics the metrics of the exchange, or None for a shuffle that the plan does not show
 * @param checksumRows whether to report a checksum of the rows, by which Spark detects that a retry
 *   wrote different rows
 * @param sizes estimates the block sizes to report, or None to report the true sizes
 * @param heavyBlocks takes the heavy blocks of each task to the driver, if it wants them
 */
private[exec] final class ShuffleWrite(
    metrics: Option[Map[String, SQLMetric]],
    checksumRows: Boolean,
    sizes: Option[BlockSizeEstimator],
    heavyBlocks: Option[CollectionAccumulator[HeavyBlock]])
    extends MapOutputWriter {

  override protected def createMetricsReporter(
      context: TaskContext): ShuffleWriteMetricsReporter = {
    val totals = context.taskMetrics().shuffleWriteMetrics
    metrics.fold[ShuffleWriteMetricsReporter](totals)(new SQLShuffleWriteMetricsReporter(totals, _))
  }

  override protected def writeOutput(
      inputs: Iterator[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      mapIndex: Int,
      context: TaskContext): MapStatus = {
    val (_, task) = inputs.next().asInstanceOf[(Int, MapTask)]
    val reporter = createMetricsReporter(context)
    def write(file: File) = {
      val written = task.writeShuffle(file, checksumRows)
      reporter.incWriteTime(written.nanos)
      for (all <- heavyBlocks; b <- written.heavyBlocks) {
        all.add(HeavyBlock(mapIndex, b.getPartition, b.getRows, b.getKeyHash, b.getKeyRows))
      }
      written
    }
    def status(server: BlockManagerId, file: File, written: MapTask.Result) = {
      val reported =
        sizes.fold(written.lengths)(_.estimate(file, written.lengths, written.rowBytes, mapIndex))
      RowChecksums.status(server, reported, mapId, written.checksum)
    }
    if (ShuffleFiles.areSparksOwn) {
      val (file, written) = ShuffleFiles.commit(dep, mapId, context) { file =>
        val written = write(file)
        reporter.incBytesWritten(written.lengths.sum)
        reporter.incRecordsWritten(written.rows)
        written
      }(_.lengths)
      status(SparkEnv.get.blockManager.shuffleServerId, file, written)
    } else {
      ShuffleRecords.withStagingFile { file =>
        val written = write(file)
        ShuffleRecords.send(file, written, dep, mapId, context, reporter) match {
          case usual @ (_: CompressedMapStatus | _: HighlyCompressedMapStatus) =>
            status(usual.location, file, written)
          // A status of the manager's own kind may carry more than its readers can do without.
          case custom => custom
        }
      }
    }
  }
}

private[exec] object ShuffleWrite {
  type Dependency = ShuffleDependency[Int, MapTask, MapTask]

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
      sizes: Option[BlockSizeEstimator] = None,
      heavyBlocks: Option[CollectionAccumulator[HeavyBlock]] = None): Dependency = {
    val conf = SQLConf.get
    val compared = RowChecksums.areCompared(conf)
    val dependency = ShuffleDependencies.create(
      tasks,
      new PartitionIdPassthrough(partitions),
      ShuffleRecords.serializer,
      new ShuffleWrite(metrics, checksumRows = compared && !repeatable, sizes, heavyBlocks),
      conf
    )
    // Push-based shuffle needs Spark's own writer to push the blocks, so turn it off.
    dependency.setShuffleMergeAllowed(false)
    dependency
  }
}
