package org.apache.spark.sql.accel.pool

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.internal.config.MEMORY_OFFHEAP_ENABLED

/** The memory that the sidecar of this JVM may use. */
private[accel] trait Pool {
  def bytes: Long

  /**
   * An empty reservation for a fragment of this task.
   *
   * @param askToSpill asks the sidecar to free some of the fragment's bytes, and releases those
   *   that it frees. It is called when another operator of the same task is short of memory.
   */
  def forFragment(context: TaskContext, askToSpill: Long => Unit): Reservation

  /**
   * An empty reservation for memory that outlives a task, such as the hash tables of broadcast
   * joins. Nothing can make that memory spill, so it gets at most half of the pool. It never waits.
   */
  def forExecutor(): Reservation
}

private[accel] object Pool {

  /** Opens this JVM's pool, as a [[PoolPlan]] has chosen it. */
  def apply(env: SparkEnv, privateBytes: Option[Long], cores: Int): Pool =
    privateBytes match {
      case Some(bytes) if !env.conf.get(MEMORY_OFFHEAP_ENABLED) => new PrivatePool(bytes, cores)
      case _ => new SharedPool(env)
    }
}

/** One holder's part of a pool. Only one thread at a time may change it. */
private[accel] trait Reservation {
  def held: Long

  /** Returns the bytes granted, which may be fewer than `bytes`. */
  def reserve(bytes: Long): Long

  /** Gives back `bytes`, or all that is held if that is less. */
  def release(bytes: Long): Unit
}
