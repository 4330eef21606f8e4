package org.apache.spark.sql.accel.sql

import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec

/** Aggregates whose state is larger than the executor's memory give Spark's answer. */
class SpilledAggregatesSuite extends AccelSuite {
  override protected def applicationSettings: Map[String, String] =
    Map("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> "48m")

  for (call <- Seq("mode(s, true)", "listagg(s, ',') within group (order by -id)")) {
    test(s"$call spills") {
      val query = s"""select k, md5($call) from (
        select id, id % 2000 as k, repeat(string(hash(id)), 30) as s from range(0, 300000, 1, 2))
        group by k"""
      val plan =
        withConf("spark.sql.shuffle.partitions" -> "1", "spark.sql.adaptive.enabled" -> "false")(
          checkNative(spark.sql(query)))
      assert(plan.native[ObjectHashAggregateExec].exists(_.metrics("spillSize").value > 0), plan)
    }
  }
}
