package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.internal.SQLConf

/** A task with too many rows is divided, and one with none starts no fragment. */
class TaskSizesSuite extends AccelSuite {
  private def tasks(plan: ExecutedPlan) = plan.all[AQEShuffleReadExec].map(_.partitionSpecs.size)

  test("millions of groups are merged in several tasks, unless the partitions are observed") {
    val groups = "SELECT id * 3 AS k, count(*) AS n FROM range(0, 1700000, 1, 2) GROUP BY k"
    val query = s"SELECT sum(k * n), count(*) FROM ($groups)"
    withConf(
      SQLConf.SHUFFLE_PARTITIONS.key -> "12",
      SQLConf.COALESCE_PARTITIONS_PARALLELISM_FIRST.key -> "false") {
      assert(tasks(checkNative(spark.sql(query))) == Seq(3))
      val whole = spark.sql(query)
      withConf(AccelConf.DisabledRewrites.key -> "SplitLargeAggregates")(whole.collect())
      assert(tasks(new ExecutedPlan(whole.queryExecution.executedPlan)) == Seq(1))
      assert(spark.sql(groups).rdd.getNumPartitions == 1)
    }
  }

  for (query <- Seq(
      "SELECT k, count(*) FROM rows GROUP BY k",
      "SELECT count(*), max(n) FROM (SELECT k, count(*) AS n FROM rows GROUP BY k)",
      "SELECT count(*), max(k) FROM (SELECT /*+ REPARTITION(k) */ k FROM rows WHERE k > 9)",
      "SELECT /*+ MERGE(a) */ a.k, count(b.k) FROM rows a FULL JOIN rows b ON a.k = b.id GROUP BY 1",
      "SELECT /*+ BROADCAST(b) */ * FROM (SELECT DISTINCT k FROM rows) a LEFT JOIN rows b USING (k)"
    )) {
    test(s"with mostly empty partitions: $query") {
      spark.range(0, 9, 1, 2).selectExpr("id", "id % 3 AS k").createOrReplaceTempView("rows")
      withConf(
        SQLConf.ADAPTIVE_EXECUTION_ENABLED.key -> "false",
        SQLConf.SHUFFLE_PARTITIONS.key -> "20")(checkNative(spark.sql(query)))
    }
  }

  test("a task whose partition is empty starts no fragment") {
    val rows =
      spark.sql("SELECT id + 1 AS n FROM (SELECT /*+ REPARTITION(20, id) */ id FROM range(1))")
    // A fragment reserves memory as it starts, which shows in the peak of its task.
    val peaks = rows.queryExecution.toRdd.mapPartitions { rows =>
      rows.size
      Iterator(TaskContext.get().taskMetrics().peakExecutionMemory)
    }
    assert(peaks.getNumPartitions == 20 && peaks.collect().count(_ > 0) == 1)
  }
}
