package org.apache.spark.sql.accel

import scala.collection.compat._

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.internal.config._
import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.internal.SQLConf.COLUMN_VECTOR_OFFHEAP_ENABLED
import org.apache.spark.util.Utils

/**
 * The off-heap memory pool that Spark and the sidecar share.
 *
 * @param settings the Spark settings that must be changed to create the pool
 * @param explanation a sentence for the log that says how the pool's size was chosen
 */
private[accel] final case class OffHeapPool(
    bytes: Long,
    settings: Map[String, String],
    explanation: String)

private[accel] object OffHeapPool {
  private val MiB = 1L << 20

  /** The part of the heap that Spark's `UnifiedMemoryManager` reserves for itself. */
  private val ReservedMiB = 300L

  /**
   * The smallest heap to leave to an executor. Spark refuses a heap under 450 MiB, and the JVM
   * reports somewhat less than its `-Xmx`.
   */
  private val MinHeapMiB = 512L
  private val MinPoolMiB = 64L
  private val MinOverhead = "spark.executor.minMemoryOverhead"

  /**
   * Sizes the pool, or says why there can be none. The user's own off-heap settings are respected.
   */
  def plan(conf: SparkConf, driverHeapBytes: Long): Either[String, OffHeapPool] = {
    val enabled =
      Option.when(conf.contains(MEMORY_OFFHEAP_ENABLED))(conf.get(MEMORY_OFFHEAP_ENABLED))
    val size = Option.when(conf.contains(MEMORY_OFFHEAP_SIZE))(conf.get(MEMORY_OFFHEAP_SIZE))
    (enabled, size) match {
      case (Some(false), _) => Left(s"${MEMORY_OFFHEAP_ENABLED.key} is false")
      case (_, Some(0)) => Left(s"${MEMORY_OFFHEAP_SIZE.key} is 0")
      case (Some(true), Some(bytes)) => Right(pool(bytes, s"as ${MEMORY_OFFHEAP_SIZE.key} says"))
      case _ =>
        conf.get("spark.master") match {
          case master if master == "yarn" || master.startsWith("k8s://") =>
            takenFromHeap(conf, size)
          case _ if Utils.isLocalMaster(conf) =>
            Right(addedToHeap(conf, size, driverHeapBytes / MiB))
          case _ => Right(addedToHeap(conf, size, SparkContext.executorMemoryInMb(conf)))
        }
    }
  }

  /** Where no container limits the executor's memory, the pool comes in addition to the heap. */
  private def addedToHeap(conf: SparkConf, size: Option[Long], heapMiB: Long): OffHeapPool = {
    val sized = size match {
      case Some(bytes) => pool(bytes, s"as ${MEMORY_OFFHEAP_SIZE.key} says")
      case None =>
        pool(sparkPoolMiB(conf, heapMiB).max(MinPoolMiB) * MiB, "as large as Spark's on-heap pool")
    }
    sized.copy(settings = switchOn(conf, size, sized.bytes))
  }

  /**
   * On YARN and Kubernetes, the heap shrinks by the pool's size, so the container does not grow.
   */
  private def takenFromHeap(conf: SparkConf, size: Option[Long]): Either[String, OffHeapPool] = {
    val heap = conf.get(EXECUTOR_MEMORY)
    val bytes = size.getOrElse {
      sparkPoolMiB(conf, heap).min(heap / 2).min(heap - MinHeapMiB).max(MinPoolMiB) * MiB
    }
    val left = heap - bytes / MiB
    Either.cond(
      left >= MinHeapMiB,
      pool(bytes, s"taken from each executor's heap, which goes from $heap to $left MiB").copy(
        settings = switchOn(conf, size, bytes) ++ Map(
          EXECUTOR_MEMORY.key -> s"${left}m",
          // Set the memory overhead explicitly. By default it is a fraction of the heap, and would
          // shrink with the heap.
          EXECUTOR_MEMORY_OVERHEAD.key -> s"${overheadMiB(conf, heap)}m"
        )),
      s"${EXECUTOR_MEMORY.key} ($heap MiB) cannot spare ${bytes / MiB} MiB for an off-heap pool"
    )
  }

  private def pool(bytes: Long, how: String) =
    OffHeapPool(
      bytes,
      Map.empty,
      s"Accel shares an off-heap pool of ${bytes / MiB} MiB with Spark, $how.")

  /**
   * The settings that enable the pool. By default, enabling off-heap memory also moves Spark's
   * column vectors off the heap, so this pins that setting to its present value. Off the heap, no
   * pool accounts for the vectors, and those of a cached table are freed only when their task ends.
   */
  private def switchOn(conf: SparkConf, size: Option[Long], bytes: Long): Map[String, String] = {
    val vectors = COLUMN_VECTOR_OFFHEAP_ENABLED
    Map(MEMORY_OFFHEAP_ENABLED.key -> "true", vectors.key -> conf.get(vectors).toString) ++
      Option.when(size.isEmpty)(MEMORY_OFFHEAP_SIZE.key -> s"${bytes / MiB}m")
  }

  private def sparkPoolMiB(conf: SparkConf, heapMiB: Long): Long =
    ((heapMiB - ReservedMiB) * conf.get(MEMORY_FRACTION)).toLong

  /**
   * The overhead that Spark would request for this heap. It follows
   * `ResourceProfile.calculateOverHeadMemory`, with Kubernetes' own factor where that applies.
   */
  private def overheadMiB(conf: SparkConf, heapMiB: Long): Long = {
    val factor = conf
      .getOption("spark.kubernetes.memoryOverheadFactor")
      .filter(_ =>
        conf.get("spark.master") != "yarn" && !conf.contains(EXECUTOR_MEMORY_OVERHEAD_FACTOR))
      .fold(conf.get(EXECUTOR_MEMORY_OVERHEAD_FACTOR))(_.toDouble)
    val least =
      if (SparkSettings.exists(MinOverhead)) conf.getSizeAsMb(MinOverhead, "384m") else 384L
    conf.get(EXECUTOR_MEMORY_OVERHEAD).getOrElse((factor * heapMiB).toLong.max(least))
  }
}
