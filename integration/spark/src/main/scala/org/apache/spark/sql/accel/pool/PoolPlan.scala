package org.apache.spark.sql.accel.pool

import scala.collection.compat._

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.internal.config._
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.accel.AccelConf.PrivatePoolBytes
import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.util.Utils

/**
 * Where the sidecars of an application get their memory.
 *
 * @param privateBytes the size of each [[PrivatePool]], or None to share Spark's off-heap pool
 * @param resizing the Spark settings that must change to make room for the pool
 * @param explanation a sentence for the log that says how the pool was chosen
 */
private[accel] final case class PoolPlan(
    privateBytes: Option[Long],
    resizing: Map[String, String],
    explanation: String) {

  /** With these settings added, a `SparkConf` gives the same pool and no more resizing. */
  def settings: Map[String, String] =
    resizing ++ privateBytes.map(bytes => PrivatePoolBytes.key -> bytes.toString)
}

private[accel] object PoolPlan {
  private val MiB = 1L << 20

  /** The part of the heap that Spark's `UnifiedMemoryManager` reserves for itself. */
  private val ReservedMiB = 300L

  /**
   * The smallest heap to leave to an executor. Spark refuses a heap under 450 MiB, and the JVM
   * reports somewhat less than its `-Xmx`.
   */
  private val MinHeapMiB = 512L
  private val MinPoolMiB = 64L
  private val MinStandalonePoolMiB = 256L

  /** What no pool counts: the sidecar's code and Go heap, and what a task may take past its grant. */
  private val SidecarMiB = 64L
  private val GraceMiB = 32L

  private val MinOverhead = "spark.executor.minMemoryOverhead"
  private val InitialHeap = """-(?:Xms|XX:(?:Initial|Min)HeapSize=)(\d+[kKmMgGtT]?)""".r

  /** Chooses the pool, or says why there can be none. */
  def apply(conf: SparkConf, driverHeapBytes: Long): Either[String, PoolPlan] = {
    val enabled =
      Option.when(conf.contains(MEMORY_OFFHEAP_ENABLED))(conf.get(MEMORY_OFFHEAP_ENABLED))
    val size = Option.when(conf.contains(MEMORY_OFFHEAP_SIZE))(conf.get(MEMORY_OFFHEAP_SIZE))
    (enabled, size, conf.get(PrivatePoolBytes)) match {
      case (Some(false), _, _) => Left(s"${MEMORY_OFFHEAP_ENABLED.key} is false")
      case (_, Some(0), _) | (Some(true), None, _) => Left(s"${MEMORY_OFFHEAP_SIZE.key} is 0")
      case (Some(true), Some(bytes), _) =>
        Right(
          PoolPlan(None, Map.empty, s"Accel shares Spark's off-heap pool of ${bytes / MiB} MiB."))
      case (None, _, Some(bytes)) => Right(besideHeap(bytes))
      case (None, _, None) if Utils.isLocalMaster(conf) =>
        val likeSparks = ((driverHeapBytes / MiB - ReservedMiB) * conf.get(MEMORY_FRACTION)).toLong
        Right(besideHeap(size.getOrElse(likeSparks.max(MinPoolMiB) * MiB)))
      case (None, _, None) => inCluster(conf, size.getOrElse(Long.MaxValue))
    }
  }

  /**
   * Takes about an eighth of an executor's memory.
   *
   * @param mostBytes the user's off-heap size. Spark ignores it while off-heap memory is not enabled,
   *   so it may be a leftover that no executor has room for, and can only make the pool smaller.
   */
  private def inCluster(conf: SparkConf, mostBytes: Long): Either[String, PoolPlan] =
    conf.get("spark.master") match {
      case master if master == "yarn" || master.startsWith("k8s://") =>
        val uncounted = SidecarMiB + GraceMiB * conf.get(EXECUTOR_CORES)
        val poolMiB = (conf.get(EXECUTOR_MEMORY) / 8 - uncounted).max(MinPoolMiB)
        val bytes = mostBytes.min(poolMiB * MiB)
        takenFromHeap(conf, bytes, bytes / MiB + uncounted)
      case _ =>
        val poolMiB = (SparkContext.executorMemoryInMb(conf) / 8L).max(MinStandalonePoolMiB)
        Right(besideHeap(mostBytes.min(poolMiB * MiB)))
    }

  private def besideHeap(bytes: Long) =
    PoolPlan(Some(bytes), Map.empty, s"Accel has a pool of ${bytes / MiB} MiB beside the heap.")

  /** Moves `takenMiB` from the heap to the memory overhead, so that the container does not grow. */
  private def takenFromHeap(
      conf: SparkConf,
      bytes: Long,
      takenMiB: Long): Either[String, PoolPlan] = {
    val heap = conf.get(EXECUTOR_MEMORY)
    val left = heap - takenMiB
    Either.cond(
      takenMiB <= heap / 4 && left >= MinHeapMiB,
      PoolPlan(
        Some(bytes),
        lowerInitialHeap(conf, left).toMap ++ Map(
          EXECUTOR_MEMORY.key -> s"${left}m",
          EXECUTOR_MEMORY_OVERHEAD.key -> s"${overheadMiB(conf, heap) + takenMiB}m"),
        s"Accel has a pool of ${bytes / MiB} MiB. To make room for it and for the sidecar, " +
          s"each executor's heap goes from $heap to $left MiB."
      ),
      s"${EXECUTOR_MEMORY.key} ($heap MiB) cannot spare $takenMiB MiB for its sidecar"
    )
  }

  /**
   * A JVM does not start if its initial heap exceeds its maximum. If the user's options would now
   * cause that, this appends an `-Xms`, which overrides the earlier ones.
   */
  private def lowerInitialHeap(conf: SparkConf, heapMiB: Long): Option[(String, String)] = {
    val options = conf.get(EXECUTOR_JAVA_OPTIONS) ++ conf.getExecutorEnv.map(_._2)
    val initial = options.flatMap(InitialHeap.findAllMatchIn(_).map(_.group(1)).toList)
    Option.when(initial.exists(JavaUtils.byteStringAsBytes(_) > heapMiB * MiB)) {
      val key = EXECUTOR_JAVA_OPTIONS.key
      key -> (conf.getOption(key).toSeq :+ s"-Xms${heapMiB}m").mkString(" ")
    }
  }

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
