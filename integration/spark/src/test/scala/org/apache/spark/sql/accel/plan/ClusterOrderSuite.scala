package org.apache.spark.sql.accel.plan

import org.apache.spark.TestUtils
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{AccelSuite, TestApplication}
import org.apache.spark.sql.functions.{col, monotonically_increasing_id, rand, udf}

/** On a cluster a reducer reads its own executor's blocks first, and the others as they arrive. */
class ClusterOrderSuite extends AccelSuite {
  override protected def applicationSettings: Map[String, String] = Map(
    "spark.master" -> "local-cluster[2,1,1024]",
    "spark.executor.extraClassPath" -> sys.props("java.class.path"),
    "spark.executor.extraJavaOptions" -> "-XX:TieredStopAtLevel=1",
    "spark.executorEnv.SPARK_SCALA_VERSION" -> "2.13",
    "spark.executor.memory" -> "600m",
    "spark.sql.autoBroadcastJoinThreshold" -> "-1"
  )

  /**
   * Runs a join under `rand`, ids and a sample. The map task that holds the id `slow` finishes
   * late, so that the other executor runs the later map tasks.
   */
  private def observed(slow: Long) = {
    val key = udf { (id: Long) =>
      if (id == slow) Thread.sleep(300)
      id * 611 % 2000
    }
    val left = spark.range(0, 2000, 1, 4).select(col("id"), key(col("id")).as("k"))
    val right = spark.range(0, 2000, 1, 2).selectExpr("id * 77 % 2000 AS k")
    val rows = left.join(right, "k").select(col("id"), monotonically_increasing_id(), rand(3))
    rows.sample(0.5, 7).collect().toSet
  }

  test("ids, random numbers and samples after a merge join do not follow the order of mappers") {
    assume(sys.env.contains("SPARK_HOME"), "SPARK_HOME is not set")
    try {
      TestUtils.waitUntilExecutorsUp(spark.sparkContext, 2, timeout = 180000)
      val expected = withConf(AccelConf.Enabled.key -> "false")(observed(slow = -1))
      for (slow <- Seq(0L, 500L)) {
        val actual = observed(slow)
        assert(actual.size == expected.size && actual.diff(expected).size == 0)
      }
    } finally TestApplication.stop()
  }
}
