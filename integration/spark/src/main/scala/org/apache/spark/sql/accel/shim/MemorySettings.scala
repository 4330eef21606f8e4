package org.apache.spark.sql.accel.shim

import org.apache.spark.SparkContext
import org.apache.spark.internal.config.EXECUTOR_MEMORY
import org.apache.spark.resource.{ResourceProfile, ResourceProfileManager}

/**
 * Changes the executors' memory settings in an application that is starting. Spark 4.1 reads them
 * only after its plugins have started. Spark 3.5 and 4.0 have by then already built the default
 * resource profile, by which they size heaps and containers.
 */
private[accel] object MemorySettings {

  /** If this build of Spark does not allow the change, makes none, and returns the reason. */
  def apply(sc: SparkContext, settings: Map[String, String]): Either[String, Unit] =
    try {
      val isProfileStale =
        settings.contains(EXECUTOR_MEMORY.key) && sc.resourceProfileManager != null
      val stale =
        Some(Profiles).filter(_ => isProfileStale).map(classOf[SparkContext].getDeclaredField)
      sc.conf.setAll(settings)
      for (manager <- stale) {
        ResourceProfile.clearDefaultProfile()
        manager.setAccessible(true)
        manager.set(sc, new ResourceProfileManager(sc.conf, sc.listenerBus))
      }
      Right(())
    } catch {
      case e: ReflectiveOperationException =>
        Left(s"it cannot resize the heap on this build of Spark ($e); set spark.memory.offHeap.*")
    }

  private val Profiles = "_resourceProfileManager"
}
