package org.apache.spark.sql.accel.shim

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config.MEMORY_OFFHEAP_SIZE
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.accel.runtime.RuntimeSuite

/** Older Sparks read the memory settings before the plugin has changed them. */
class MemorySettingsSuite extends RuntimeSuite {
  test("in local mode the driver's memory manager has the pool") {
    val pool = spark.sparkContext.conf.get(MEMORY_OFFHEAP_SIZE)
    assert(pool > 0 && SparkEnv.get.memoryManager.maxOffHeapStorageMemory == pool)
  }

  test("the resource profile by which executors are requested has the pool") {
    inCluster(executors = 1) { spark =>
      val sc = spark.sparkContext
      val profile = sc.resourceProfileManager.defaultResourceProfile
      val requested = profile.executorResources(ResourceProfile.OFFHEAP_MEM).amount
      assert(requested > 0 && requested << 20 == sc.conf.get(MEMORY_OFFHEAP_SIZE))
    }
  }
}
