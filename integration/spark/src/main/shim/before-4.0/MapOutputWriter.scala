package org.apache.spark.sql.accel.shim

import org.apache.spark.{Partition, ShuffleDependency, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.shuffle.ShuffleWriteProcessor

/** Writes the output of a map task in place of Spark's shuffle writer. */
private[accel] abstract class MapOutputWriter extends ShuffleWriteProcessor {
  protected def writeOutput(
      inputs: Iterator[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      mapIndex: Int,
      context: TaskContext): MapStatus

  override final def write(
      rdd: RDD[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      context: TaskContext,
      partition: Partition): MapStatus =
    writeOutput(rdd.iterator(partition, context), dep, mapId, partition.index, context)
}
