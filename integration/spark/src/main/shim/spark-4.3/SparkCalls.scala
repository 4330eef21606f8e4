package org.apache.spark.sql.accel

import scala.reflect.ClassTag

import org.apache.spark.{Partitioner, ShuffleDependency, SparkEnv}
import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.{ShuffleManager, ShuffleWriteProcessor}
import org.apache.spark.sql.execution.SampleExec
import org.apache.spark.sql.internal.SQLConf

/** The calls of Spark's internal API whose names or parameters differ between Spark versions. */
private[accel] object SparkCalls {

  /** The manager of ordinary shuffles, whose files are complete before any task reads them. */
  def shuffleManager: ShuffleManager = SparkEnv.get.blockingShuffleManager

  /**
   * A shuffle dependency with the retry settings that `ShuffleExchangeExec` uses. They say what
   * Spark reruns if a retried map task writes different rows, which it detects by a checksum.
   */
  def shuffleDependency[V: ClassTag](
      rdd: RDD[(Int, V)],
      partitioner: Partitioner,
      writer: ShuffleWriteProcessor,
      conf: SQLConf): ShuffleDependency[Int, V, V] =
    new ShuffleDependency[Int, V, V](
      rdd,
      partitioner,
      shuffleWriterProcessor = writer,
      _checksumMismatchFullRetryEnabled = conf.shuffleChecksumMismatchFullRetryEnabled,
      checksumMismatchQueryLevelRollbackEnabled =
        conf.shuffleChecksumMismatchQueryLevelRollbackEnabled
    )

  def seed(sample: SampleExec): Long = sample.resolvedSeed
}
