package org.apache.spark.sql.accel.shim

import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.accel.runtime.RuntimeSuite

/** Older Sparks read the memory settings before the plugin has changed them. */
class MemorySettingsSuite extends RuntimeSuite {
  test("the resource profile by which executors are requested follows the new settings") {
    inApplication() { spark =>
      val sc = spark.sparkContext
      val sizes = Map("spark.executor.memory" -> "900m", "spark.executor.memoryOverhead" -> "508m")
      assert(MemorySettings(sc, sizes).isRight)
      val requested = sc.resourceProfileManager.defaultResourceProfile.executorResources
      assert(requested(ResourceProfile.MEMORY).amount == 900)
      assert(requested(ResourceProfile.OVERHEAD_MEM).amount == 508)
    }
  }
}
