package org.apache.spark.sql.accel.shim

import org.apache.spark.{ShuffleDependency, TaskContext}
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
      inputs: Iterator[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      mapIndex: Int,
      context: TaskContext): MapStatus = writeOutput(inputs, dep, mapId, mapIndex, context)
}
