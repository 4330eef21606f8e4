package org.apache.spark.sql.accel.pool

import scala.collection.compat._
import scala.collection.mutable

import org.apache.spark.TaskContext

/**
 * A pool that only the sidecar uses, while Spark's operators stay on the heap.
 *
 * A request never waits. Spark's pool does make a task wait for memory that other tasks hold, so if
 * this one did too, two tasks that each filled one pool and then needed the other would deadlock.
 * Instead, half of the pool is set aside in an equal part for each core, which a task can always
 * get. The other half is common to the tasks and the executor:
 *
 * {{{
 *   400 MiB, 2 cores:   | task 100 | task 100 |      common 200      |
 * }}}
 *
 * A lone task there gets up to 300 MiB. As in Spark, each of N tasks grows only to 1/N of the pool.
 */
private[accel] final class PrivatePool(val bytes: Long, cores: Int) extends Pool { pool =>
  private val setAside = bytes / 2 / cores

  /** The reservations that hold memory. */
  private val holders = mutable.Set.empty[Holder]

  def reservedByTasks: Long = synchronized(
    holders.iterator.filter(_.task.isDefined).map(_.held).sum)

  override def forFragment(context: TaskContext, askToSpill: Long => Unit): Reservation =
    forTask(context.taskAttemptId(), askToSpill)

  private[pool] def forTask(id: Long, askToSpill: Long => Unit): Reservation =
    new Holder(Some(id), askToSpill)

  override def forExecutor(): Reservation = new Holder(None, _ => ())

  /** The most that can be granted now to a task, or to the executor if `task` is None. */
  private def available(task: Option[Long]): Long = {
    def guarantee(owner: Option[Long]) = if (owner.isDefined) setAside else 0L
    val heldBy = holders.toSeq.groupMapReduce(_.task)(_.held)(_ + _)
    val own = heldBy.getOrElse(task, 0L)
    val common =
      bytes / 2 - heldBy.map { case (owner, held) => (held - guarantee(owner)).max(0) }.sum
    val tasks = (heldBy.keySet + task).count(_.isDefined)
    val fairShare = if (task.isDefined) bytes / tasks else bytes
    // This bound matters only if more tasks run than there are cores.
    val free = bytes - heldBy.values.sum
    ((guarantee(task) - own).max(0) + common).min(fairShare - own).min(free).max(0)
  }

  private final class Holder(val task: Option[Long], val askToSpill: Long => Unit)
      extends Reservation {
    @volatile var held = 0L

    /** If the pool falls short, the task's other fragments spill, the largest first. */
    override def reserve(bytes: Long): Long = {
      var granted = take(bytes)
      if (granted < bytes) {
        for (other <- siblings if granted < bytes) {
          other.askToSpill(bytes - granted)
          granted += take(bytes - granted)
        }
      }
      granted
    }

    override def release(bytes: Long): Unit = pool.synchronized {
      held -= bytes.min(held)
      if (held == 0) holders -= this
    }

    private def take(wanted: Long): Long = pool.synchronized {
      val granted = wanted.min(available(task))
      held += granted
      if (held > 0) holders += this
      granted
    }

    private def siblings: List[Holder] = pool.synchronized {
      holders.toList.filter(other => other.task == task && (other ne this)).sortBy(-_.held)
    }
  }
}
