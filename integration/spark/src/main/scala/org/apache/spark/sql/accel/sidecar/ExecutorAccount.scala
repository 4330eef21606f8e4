package org.apache.spark.sql.accel.sidecar

import java.util.UUID

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.memory.{MemoryManager, MemoryMode}
import org.apache.spark.storage.TempLocalBlockId

/**
 * Reserves from Spark the sidecar's memory that outlives a task, such as the hash tables of
 * broadcast joins. It counts as off-heap storage memory, which Spark grants or refuses at once,
 * whereas a request for execution memory may wait for other tasks.
 */
private[sidecar] final class ExecutorAccount(env: SparkEnv) {
  private val block = TempLocalBlockId(UUID.randomUUID())
  private var held = 0L
  private var closed = false

  /**
   * Spark's memory manager. It is looked up on each use, because it is still null while the
   * driver's plugins start.
   */
  private def manager: MemoryManager = env.memoryManager

  /**
   * The most that this account may hold. Spark cannot evict the sidecar's memory as it evicts
   * cached blocks, so the other half of the off-heap pool is kept for running tasks.
   */
  private def limit: Long = env.conf.get(config.MEMORY_OFFHEAP_SIZE) / 2

  /** Returns `bytes` if Spark grants all of them, and otherwise 0. */
  def reserve(bytes: Long): Long = synchronized {
    val granted =
      !closed && held + bytes <= limit && manager != null &&
        manager.acquireStorageMemory(block, bytes, MemoryMode.OFF_HEAP)
    if (granted) held += bytes
    if (granted) bytes else 0
  }

  def release(bytes: Long): Unit = synchronized {
    val freed = bytes.min(held)
    if (freed > 0) {
      held -= freed
      manager.synchronized {
        manager.releaseStorageMemory(freed, MemoryMode.OFF_HEAP)
        // Tasks that wait for memory sleep on the memory manager. Spark wakes them when execution
        // memory is released (ExecutionMemoryPool.releaseMemory), but not for storage memory.
        manager.notifyAll()
      }
    }
  }

  def close(): Unit = synchronized {
    closed = true
    release(held)
  }
}
