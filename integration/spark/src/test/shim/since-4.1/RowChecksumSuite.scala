package org.apache.spark.sql.accel.runtime

import org.apache.spark.{Dependency, MapOutputTrackerMaster, ShuffleDependency, TaskContext}
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.functions.{col, udf}
import org.apache.spark.sql.internal.SQLConf

class RowChecksumSuite extends AccelSuite {
  for (changing <- Seq(false, true)) {
    test(s"row checksums tell Spark whether a map task wrote other rows again: $changing") {
      val tracker = spark.sparkContext.env.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
      val attempt = udf(() => if (changing) TaskContext.get().taskAttemptId() else 0L)
      withConf(SQLConf.SHUFFLE_CHECKSUM_MISMATCH_FULL_RETRY_ENABLED.key -> "true") {
        val input = spark.range(0, 1000, 1, 2).withColumn("key", attempt.asNondeterministic()())
        val query = input.repartition(3, col("id") + col("key"))
        val rows = query.rdd
        assert(rows.count() == 1000)
        val shuffle = tracker.shuffleStatuses.keys.max
        val status = tracker.shuffleStatuses(shuffle)
        tracker.unregisterMapOutput(shuffle, 0, status.mapStatuses(0).location)
        assert(rows.map(_.getLong(0)).collect().sorted.toSeq == (0L until 1000L))
        assert(status.checksumMismatchIndices.nonEmpty == changing)
        assert(
          writers(rows.dependencies) == Seq("org.apache.spark.sql.accel.exec.shuffle.ShuffleWrite"))
      }
    }
  }

  private def writers(lineage: Seq[Dependency[_]]): Seq[String] = lineage.flatMap {
    case shuffle: ShuffleDependency[_, _, _] =>
      assert(shuffle.checksumMismatchFullRetryEnabled)
      Seq(shuffle.shuffleWriterProcessor.getClass.getName)
    case narrow => writers(narrow.rdd.dependencies)
  }
}
