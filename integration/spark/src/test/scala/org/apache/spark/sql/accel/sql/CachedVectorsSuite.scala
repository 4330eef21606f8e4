package org.apache.spark.sql.accel.sql

import org.apache.spark.SparkEnv
import org.apache.spark.memory.MemoryMode
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector

/**
 * The plugin turns on Spark's off-heap memory. Checks that Spark still reads cached tables into
 * on-heap column vectors, as it does without the plugin.
 */
class CachedVectorsSuite extends AccelSuite {
  test("a cache is read into vectors on the heap, as on plain Spark") {
    val cached = spark.range(100).selectExpr("id * 2 as n").cache()
    try {
      assert(SparkEnv.get.memoryManager.tungstenMemoryMode == MemoryMode.OFF_HEAP)
      val scans = checkAnswer(cached.selectExpr("sum(n)")).all[InMemoryTableScanExec]
      assert(scans.flatMap(_.vectorTypes).flatten == Seq(classOf[OnHeapColumnVector].getName))
    } finally cached.unpersist()
  }
}
