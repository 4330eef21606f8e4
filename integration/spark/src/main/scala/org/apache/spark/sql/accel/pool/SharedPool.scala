package org.apache.spark.sql.accel.pool

import java.util.UUID

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.internal.config.MEMORY_OFFHEAP_SIZE
import org.apache.spark.memory.{MemoryConsumer, MemoryManager, MemoryMode}
import org.apache.spark.storage.TempLocalBlockId

/** Spark's off-heap pool, in which Spark's operators and the sidecar make each other spill. */
private[accel] final class SharedPool(env: SparkEnv) extends Pool { pool =>
  override val bytes: Long = env.conf.get(MEMORY_OFFHEAP_SIZE)

  override def forFragment(context: TaskContext, askToSpill: Long => Unit): Reservation =
    new ExecutionMemory(context, askToSpill)

  override def forExecutor(): Reservation = new StorageMemory

  private final class ExecutionMemory(context: TaskContext, askToSpill: Long => Unit)
      extends MemoryConsumer(context.taskMemoryManager(), MemoryMode.OFF_HEAP)
      with Reservation {

    override def held: Long = getUsed
    override def reserve(bytes: Long): Long = acquireMemory(bytes)
    override def release(bytes: Long): Unit = if (held > 0) freeMemory(bytes.min(held))

    override def spill(bytes: Long, trigger: MemoryConsumer): Long = {
      val before = held
      if (trigger ne this) askToSpill(bytes)
      (before - held).max(0)
    }

    override def toString: String = "Accel fragment"
  }

  /**
   * Spark grants or refuses storage memory at once, whereas a request for execution memory may wait
   * for other tasks.
   */
  private final class StorageMemory extends Reservation {
    private val block = TempLocalBlockId(UUID.randomUUID())
    var held = 0L

    /** It is looked up on each use, because it is still null while the driver's plugins start. */
    private def manager: MemoryManager = env.memoryManager

    override def reserve(bytes: Long): Long = {
      val granted = held + bytes <= pool.bytes / 2 && manager != null &&
        manager.acquireStorageMemory(block, bytes, MemoryMode.OFF_HEAP)
      if (granted) held += bytes
      if (granted) bytes else 0
    }

    override def release(bytes: Long): Unit = {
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
  }
}
