package org.apache.spark.sql.accel.exec.scan

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD

/** The partitions and preferred locations of `scan`, without the reader that tasks would be sent. */
private final class PartitionsRDD(@transient private val scan: RDD[_])
    extends RDD[Nothing](scan.context, Nil) {
  override protected def getPartitions: Array[Partition] = scan.partitions
  override protected def getPreferredLocations(split: Partition): Seq[String] =
    scan.preferredLocations(split)

  override def compute(split: Partition, context: TaskContext): Iterator[Nothing] = Iterator.empty
}
