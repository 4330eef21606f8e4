package org.apache.spark.sql.accel.shim

import org.apache.spark.SparkContext
import org.apache.spark.memory.MemoryManager
import org.apache.spark.resource.{ResourceProfile, ResourceProfileManager}

/**
 * Changes the memory settings of an application that is starting. Spark 4.1 reads them only after
 * its plugins have started. Older versions have by then already built two things from them.
 */
private[accel] object MemorySettings {

  /**
   * Applies `settings`, which make an off-heap pool of `poolBytes`. If this build of Spark does not
   * allow that, it changes nothing, and returns the reason.
   */
  def apply(
      sc: SparkContext,
      settings: Map[String, String],
      poolBytes: Long): Either[String, Unit] =
    try {
      if (sc.isLocal) Option(sc.env.memoryManager).foreach(growOffHeapPool(_, poolBytes))
      val isProfileStale = !sc.isLocal && settings.nonEmpty && sc.resourceProfileManager != null
      val profiles = Some(Profiles).filter(_ => isProfileStale).map(field(classOf[SparkContext], _))
      sc.conf.setAll(settings)
      // Spark 3.5 and 4.0 size the executors' heaps and containers by the default resource profile.
      for (manager <- profiles) {
        ResourceProfile.clearDefaultProfile()
        manager.set(sc, new ResourceProfileManager(sc.conf, sc.listenerBus))
      }
      Right(())
    } catch {
      case e: ReflectiveOperationException =>
        Left(
          s"it cannot add an off-heap pool to this build of Spark ($e); set spark.memory.offHeap.*")
    }

  private val Profiles = "_resourceProfileManager"

  /**
   * Grows the pool of Spark 3.5's driver, on which tasks run in local mode. Spark's own operators
   * stay on the heap there, since their memory mode is already fixed.
   */
  private def growOffHeapPool(manager: MemoryManager, bytes: Long): Unit = manager.synchronized {
    val missing = bytes - manager.maxOffHeapStorageMemory
    if (missing > 0) {
      val limit = field(classOf[MemoryManager], "maxOffHeapMemory")
      val pool = field(classOf[MemoryManager], "offHeapExecutionMemoryPool").get(manager)
      pool.getClass.getMethod("incrementPoolSize", classOf[Long]).invoke(pool, Long.box(missing))
      limit.setLong(manager, bytes)
    }
  }

  private def field(owner: Class[_], name: String) = {
    val field = owner.getDeclaredField(name)
    field.setAccessible(true)
    field
  }
}
