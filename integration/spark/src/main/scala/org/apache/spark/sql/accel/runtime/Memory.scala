package org.apache.spark.sql.accel.runtime

import org.apache.spark.TaskContext
import org.apache.spark.memory.{MemoryConsumer, MemoryMode}

/**
 * The memory that one running fragment has reserved. Only the thread that holds the lock of the
 * fragment's [[Run]] may change it.
 */
private sealed trait Memory {

  /** Returns the bytes granted. If they are fewer than it asked for, the sidecar spills. */
  def reserve(bytes: Long): Long

  /** Gives back `bytes` of the reservation, or all of it if it is smaller. */
  def release(bytes: Long): Unit

  def peak: Long

  /** The bytes requested and granted when a grant last fell short. */
  def shortfall: (Long, Long)
}

private object Memory {

  /** Grants every request. It serves a fragment on the driver, which has no task to charge. */
  object Unlimited extends Memory {
    override def reserve(bytes: Long): Long = bytes
    override def release(bytes: Long): Unit = ()
    override def peak: Long = 0
    override def shortfall: (Long, Long) = (0, 0)
  }

  /**
   * Reserves from the task's off-heap execution memory.
   *
   * @param askToSpill asks the sidecar to free some bytes, and calls `release` for what it frees
   */
  final class OfTask(context: TaskContext, askToSpill: Long => Unit)
      extends MemoryConsumer(context.taskMemoryManager(), MemoryMode.OFF_HEAP)
      with Memory {

    var peak = 0L
    var shortfall: (Long, Long) = (0, 0)

    override def reserve(bytes: Long): Long = {
      val granted = acquireMemory(bytes)
      peak = peak.max(getUsed)
      if (granted < bytes) shortfall = (bytes, granted)
      granted
    }

    override def release(bytes: Long): Unit = if (getUsed > 0) freeMemory(bytes.min(getUsed))

    override def spill(bytes: Long, trigger: MemoryConsumer): Long = {
      val before = getUsed
      if (trigger ne this) askToSpill(bytes)
      (before - getUsed).max(0)
    }

    override def toString: String = "Accel fragment"
  }
}
