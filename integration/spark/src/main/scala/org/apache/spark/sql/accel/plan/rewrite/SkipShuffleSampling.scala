package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.plan.ResultUse
import org.apache.spark.sql.execution.SparkPlan

/**
 * Lets the shuffles of a query skip two kinds of sampling, if its user cannot see its partitions.
 *
 * Partitions are visible as the files of a write, in a cache or an RDD, and to functions such as
 * `spark_partition_id`. For those, adaptive execution must choose the partitions that it would for
 * Spark's own shuffle, and that takes sampling. A query that only collects its rows needs less:
 * {{{
 * SELECT k, count(*) FROM t GROUP BY k ORDER BY k      (a few groups, collected)
 *
 * Before: each map task samples its output to estimate the size of Spark's blocks, and an extra
 *         job samples the groups to choose the bounds of the ORDER BY's range partitions.
 * After:  a map task estimates sizes only if a partition may be skewed, and the ORDER BY shuffles
 *         its few rows to one partition, with no extra job.
 * }}}
 * The rewrite only tags each shuffle. `AccelShuffleExchangeExec` and `BlockSizeEstimator` act on
 * the tag.
 */
private object SkipShuffleSampling extends Rewrite("SkipShuffleSampling") {
  override def rewriteStage(stage: SparkPlan, session: SparkSession): SparkPlan = {
    val shuffles = stage.collect { case shuffle: AccelShuffleExchangeExec => shuffle }
    if (shuffles.nonEmpty && ResultUse.hidesPartitions(session.sparkContext)) {
      shuffles.foreach(_.setTagValue(AccelShuffleExchangeExec.Unobserved, ()))
    }
    stage
  }
}
