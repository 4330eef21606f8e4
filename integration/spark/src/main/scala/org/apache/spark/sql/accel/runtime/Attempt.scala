package org.apache.spark.sql.accel.runtime

import io.accel.proto.Output

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.boundary.MappedRegion
import org.apache.spark.sql.accel.rescue.Requests
import org.apache.spark.sql.accel.sidecar.{Sidecar, SidecarLostException}

/**
 * Iterates over a fragment's output in one task attempt.
 *
 * If the fragment fails, this class asks the driver for a new task attempt. It never restarts the
 * fragment within the same attempt, because Spark would then count twice whatever a UDF had added
 * to an accumulator.
 */
private final class Attempt[T](fragment: Fragment, task: () => FragmentTask)(
    unpack: (Output, MappedRegion) => Iterator[T])
    extends Results[T] {

  private val context = Option(TaskContext.get())
  private var delivered = false
  private var items: Iterator[T] = Iterator.empty
  @volatile private var run: Run = _
  @volatile private var ended = false

  context.foreach(_.addTaskCompletionListener[Unit](_ => close()))

  override def hasNext: Boolean = {
    while (!ended && !items.hasNext) {
      try advance()
      catch {
        case e: Throwable =>
          close()
          askForRescue(e)
          throw e
      }
    }
    !ended
  }

  override def next(): T = {
    if (!hasNext) throw new NoSuchElementException("the fragment has no more output")
    delivered = true
    items.next()
  }

  override def outcome: Outcome = run.outcome

  override def close(): Unit = {
    ended = true
    if (run != null) run.close()
  }

  /** Throws `TaskKilledException` if the driver will run the task again. Otherwise it returns. */
  private def askForRescue(failure: Throwable): Unit = for {
    rescue <- fragment.failureOptions.rescue
    task <- context if task.fetchFailed.isEmpty
    cause <- RescueCause.of(failure, Option(run).exists(_.raised(failure)))
  } Requests.send(rescue, task, cause, failure.isInstanceOf[SidecarLostException], delivered)

  private def advance(): Unit = {
    if (run == null) run = new Run(Sidecar.connection(), fragment, task(), context)
    run.next() match {
      case Some(output) if output.hasRegion => items = unpack(output, run.regions(output.getRegion))
      case Some(_) =>
      case None => close()
    }
  }
}
