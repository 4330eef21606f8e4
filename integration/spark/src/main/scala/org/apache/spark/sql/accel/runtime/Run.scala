package org.apache.spark.sql.accel.runtime

import java.util.concurrent.{LinkedBlockingDeque, Semaphore, TimeUnit}

import scala.annotation.tailrec
import scala.collection.compat._
import scala.concurrent.duration._
import scala.jdk.CollectionConverters._

import com.google.protobuf.UnsafeByteOperations
import io.accel.proto._
import io.accel.proto.EngineMessage.KindCase

import org.apache.spark.{TaskContext, TaskKilledException}
import org.apache.spark.sql.accel.sidecar.{ActivePlan, Connection}
import org.apache.spark.sql.execution.SQLExecution

/**
 * One execution of a fragment: the JVM's side of the gRPC call `Run`.
 *
 * Only the thread that holds `lock` may talk to the sidecar. The thread that reads the output (the
 * reader) unlocks it exactly when the sidecar is able to spill: between two outputs, and while the
 * reader pulls input from a Spark operator. A spill request never waits for the lock. That could
 * deadlock, because its caller holds the monitor of the `TaskMemoryManager`, which the reader needs
 * in order to reserve memory.
 *
 * The reader is usually the task's thread. But `RDD.pipe`, for one, reads on a thread of its own,
 * which may still be inside this class when the task ends and closes the run.
 */
private final class Run(
    connection: Connection,
    fragment: Fragment,
    task: FragmentTask,
    context: Option[TaskContext]) {
  import Run._

  val regions = new Regions(connection)
  private val inputs = new Inputs(fragment, task, regions)
  private val metrics = new Metrics(fragment)
  private val memory = new Memory(context.map(connection.pool.forFragment(_, spill)))

  private val lock = new Semaphore(1)
  private val inbox = new LinkedBlockingDeque[Event]
  @volatile private var closed = false
  @volatile private var reader = Thread.currentThread

  // Only the thread that holds the lock may use these fields.
  private var end: Option[Either[() => Exception, Done]] = None
  private var started = false
  private var spilling = false
  private var tornDown = false
  private var failure: Throwable = _

  private val work = new ActivePlan(
    fragment.plan,
    context.flatMap(task => Option(task.getLocalProperty(SQLExecution.EXECUTION_ROOT_ID_KEY))))

  private val call = {
    val start = Start
      .newBuilder()
      .setPlan(UnsafeByteOperations.unsafeWrap(fragment.plan))
      .setSettings(fragment.settings)
      .setTask(task.task.toBuilder.addAllSpillDirs(connection.spillDirs.asJava))
    fragment.failureOptions.fault(task.task.getPartition).foreach(start.setFault)
    val call =
      connection.run(work, message => inbox.add(Right(message)), error => inbox.add(Left(error)))
    call.sendMessage(HostMessage.newBuilder().setStart(start).build())
    call
  }

  /**
   * Returns the next output, or None at the end. The previous output becomes invalid. The caller
   * must close the run if this throws.
   */
  def next(): Option[Output] = {
    reader = Thread.currentThread
    withLock {
      checkNotCancelled()
      send(if (started) NextMessage else firstNext())
      awaitOutput()
    }
  }

  /**
   * Whether `e` reports a failure of the sidecar, and not one of JVM code that served a request.
   */
  def raised(e: Throwable): Boolean = e eq failure

  def outcome: Outcome = {
    val done = end.flatMap(_.toOption).getOrElse(Done.getDefaultInstance)
    val lengths = done.getPartitionLengthsList.asScala.map(_.longValue).toArray
    Outcome(lengths, done.getHeavyBlocksList.asScala.toSeq, metrics.totals)
  }

  /** Stops the fragment if it still runs, and frees all that it holds. */
  def close(): Unit = {
    closed = true
    withLock {
      if (!tornDown) {
        tornDown = true
        try stop()
        finally {
          connection.finished(work)
          memory.release(Long.MaxValue)
          context.foreach(metrics.addToTask(_, memory.peak))
        }
      }
      // If another thread is still reading, it may be using the shared-memory regions and the
      // inputs. They are then left for that thread to close, or for the garbage collector.
      if (reader == Thread.currentThread || !reader.isAlive) {
        regions.unmap()
        inputs.close()
      }
    }
  }

  /** The first `Next`, which brings the memory that the fragment would otherwise ask for at once. */
  private def firstNext(): HostMessage = {
    started = true
    val next = Next.newBuilder().setGrantedBytes(memory.reserve(FirstGrant))
    HostMessage.newBuilder().setNext(next).build()
  }

  @tailrec private def awaitOutput(): Option[Output] = end match {
    case Some(Left(error)) => fail(error())
    case Some(Right(done)) if done.hasFailure =>
      inputs.thrownBy(done.getFailure).foreach(throw _)
      fail(Failures.toSpark(done.getFailure, fragment, task, memory.shortfall))
    case Some(_) => None
    case None =>
      checkNotCancelled()
      receive(PollInterval) match {
        case Some(message) if message.hasOutput => Some(message.getOutput)
        case other =>
          other.foreach(message => serve(message.getRequest))
          awaitOutput()
      }
  }

  private def fail(e: Throwable): Nothing = {
    failure = e
    throw e
  }

  private def serve(request: Request): Unit = {
    val reply = Reply.newBuilder().setId(request.getId)
    if (request.hasReserve) reply.setBytes(memory.reserve(request.getReserve))
    else if (request.hasInput) withoutLock(inputs.serve(request, reply))
    else inputs.serve(request, reply)
    checkNotCancelled()
    send(HostMessage.newBuilder().setReply(reply).build())
  }

  /**
   * Asks the sidecar to spill for another memory consumer of the task, unless the lock is taken.
   */
  private def spill(bytes: Long): Unit = if (lock.tryAcquire()) {
    // Messages that arrive before the spill is done are for the thread that reads the fragment's
    // output, so they are put back in the inbox afterwards.
    var postponed = List.empty[EngineMessage]
    try {
      if (!spilling)
        send(HostMessage.newBuilder().setSpill(Spill.newBuilder().setBytes(bytes)).build())
      spilling = true
      val deadline = SpillTimeout.fromNow
      while (spilling && end.isEmpty && !closed && deadline.hasTimeLeft()) {
        context.foreach(_.killTaskIfInterrupted())
        postponed :::= receive(PollInterval).toList
      }
    } finally {
      postponed.foreach(message => inbox.addFirst(Right(message)))
      lock.release()
    }
  }

  /**
   * Stops the fragment and waits for the sidecar's last message, `Done`. That message has the final
   * metrics, and means that the fragment's memory is free.
   */
  private def stop(): Unit = {
    var interrupted = Thread.interrupted()
    send(StopMessage)
    val deadline = StopTimeout.fromNow
    while (end.isEmpty && deadline.hasTimeLeft()) {
      try receive(PollInterval)
      catch { case _: InterruptedException => interrupted = true }
    }
    if (end.isEmpty) call.cancel("the fragment did not stop in time", null)
    if (interrupted) Thread.currentThread.interrupt()
  }

  /**
   * Waits for one message. Returns an Output or a Request, and handles any other message itself.
   */
  private def receive(timeout: FiniteDuration): Option[EngineMessage] =
    Option(inbox.poll(timeout.toNanos, TimeUnit.NANOSECONDS)).flatMap {
      case Left(error) =>
        end = Some(Left(error))
        None
      case Right(message) =>
        message.getKindCase match {
          case KindCase.RELEASE => memory.release(message.getRelease.getBytes)
          case KindCase.PROGRESS => metrics.update(message.getProgress.getMetricsList)
          case KindCase.SPILLED =>
            memory.release(message.getSpilled.getBytes)
            spilling = false
          case KindCase.DONE =>
            end = Some(Right(message.getDone))
            memory.release(Long.MaxValue)
            metrics.update(message.getDone.getMetricsList)
          case _ =>
        }
        Option.when(message.hasOutput || message.hasRequest)(message)
    }

  private def send(message: HostMessage): Unit = if (end.isEmpty) call.sendMessage(message)

  private def checkNotCancelled(): Unit = {
    context.foreach(_.killTaskIfInterrupted())
    if (closed) throw new TaskKilledException("the task has ended")
  }

  private def withLock[T](work: => T): T = {
    lock.acquireUninterruptibly()
    try work
    finally lock.release()
  }

  private def withoutLock(work: => Unit): Unit = {
    lock.release()
    try work
    finally lock.acquireUninterruptibly()
  }
}

private object Run {

  /**
   * A message from the sidecar, or the end of the gRPC call. The end comes with the exception to
   * throw if the call ended without the sidecar's final message, `Done`.
   */
  type Event = Either[() => Exception, EngineMessage]

  /** The least that the sidecar asks for at a time; see `minChunk` in its package `memory`. */
  val FirstGrant: Long = 8L << 20

  val NextMessage: HostMessage = HostMessage.newBuilder().setNext(Next.getDefaultInstance).build()
  val StopMessage: HostMessage = HostMessage.newBuilder().setStop(Stop.getDefaultInstance).build()

  /**
   * How often a wait checks whether the task was killed. Spark kills a task by setting a flag, and
   * does not always interrupt its thread.
   */
  val PollInterval: FiniteDuration = 100.millis

  /**
   * How long to wait for the sidecar to spill: enough to write gigabytes to a slow disk. Memory
   * that the sidecar frees after the timeout is still given back to Spark.
   */
  val SpillTimeout: FiniteDuration = 2.minutes
  val StopTimeout: FiniteDuration = 5.seconds
}
