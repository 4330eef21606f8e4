package org.apache.spark.sql.accel.sidecar

import java.io.IOException
import java.nio.file.{Files, Path}
import java.util.UUID
import java.util.concurrent.{
  CompletableFuture,
  ConcurrentHashMap,
  RejectedExecutionException,
  TimeUnit
}
import java.util.concurrent.atomic.AtomicInteger

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto._
import io.grpc.{ClientCall, Status}
import org.apache.commons.io.FileUtils

import org.apache.spark.{SparkEnv, SparkException}
import org.apache.spark.sql.accel.pool.Pool
import org.apache.spark.util.ThreadUtils

/** The sidecar died, hung or could not be started. Running the work again may succeed. */
final class SidecarLostException(message: String) extends SparkException(message)

/**
 * The connection to one sidecar process, from its start until it is lost or stopped.
 *
 * @param process absent if this JVM did not start the sidecar, but attached to a running one
 * @param timeout the seconds without a message after which the sidecar counts as hung
 */
final class Connection private[sidecar] (
    env: SparkEnv,
    private[accel] val pool: Pool,
    socket: Path,
    process: Option[SidecarProcess],
    timeout: Long) {

  private val rpc = new Rpc(socket)

  /** The memory that belongs to no task. Only the monitor thread uses it. */
  private val account = pool.forExecutor()

  /**
   * The thread that reserves and releases the sidecar's memory that belongs to no task, checks that
   * heartbeats arrive, and cleans up after the sidecar is lost.
   */
  private val monitor = ThreadUtils.newDaemonSingleThreadScheduledExecutor("accel-monitor")

  private val answered = new CompletableFuture[Boolean]
  private val loss = new CompletableFuture[String]
  private val cleanedUp = new CompletableFuture[String]

  /**
   * The seconds since the sidecar's last message. They are counted by a timer and not read from the
   * clock, so that a long pause of this JVM, such as for garbage collection, is not taken for a
   * hung sidecar.
   */
  private val silentSeconds = new AtomicInteger
  @volatile private var latest = Heartbeat.getDefaultInstance
  @volatile private var spillFolders = Seq.empty[Path]

  private val running = ConcurrentHashMap.newKeySet[ActivePlan]()

  /** The long-lived gRPC stream for heartbeats, and for memory that belongs to no task. */
  private lazy val attendCall: ClientCall[HostMessage, EngineMessage] =
    rpc.start(Rpc.Attend)(onAttendMessage, status => abandon(Rpc.describe(status)))

  /**
   * The folders for spill files, one on each of Spark's local disks. They are deleted when the
   * sidecar is lost or stopped.
   */
  lazy val spillDirs: Seq[String] = {
    val name = s"accel-${UUID.randomUUID()}"
    spillFolders = env.blockManager.diskBlockManager.localDirs.toSeq.map(_.toPath.resolve(name))
    spillFolders.map(Files.createDirectories(_).toString)
  }

  def pid: Option[Long] = process.map(_.pid)

  /** The sidecar's counters, at most a second old. */
  def heartbeat: Heartbeat = latest

  def isLost: Boolean = loss.isDone

  /**
   * Starts the gRPC stream that runs one fragment. When the stream ends, `closed` gets a function
   * that builds an exception, which the task raises if the sidecar has not sent its `Done` message.
   */
  def run(
      work: ActivePlan,
      receive: EngineMessage => Unit,
      closed: (() => Exception) => Unit): ClientCall[HostMessage, EngineMessage] = {
    running.add(work)
    rpc.start(Rpc.Run)(receive, status => closed(() => error(status)))
  }

  /**
   * Removes `work` from the list of plans that the sidecar is checking or running. If the sidecar
   * has died or hung, the plan stays listed, so that `lastWork` can report it.
   */
  def finished(work: ActivePlan): Unit = if (!isLost) running.remove(work)

  /** What the sidecar was doing when it was lost. */
  private[sidecar] def lastWork: Seq[ActivePlan] = running.asScala.toSeq

  def plan(request: PlanRequest): PlanResponse = {
    val work = new ActivePlan(request.getPlan.toByteArray, query = None)
    running.add(work)
    val outcome = new CompletableFuture[Either[Status, PlanResponse]]
    val call = rpc.start(Rpc.Plan)(r => outcome.complete(Right(r)), s => outcome.complete(Left(s)))
    call.sendMessage(request)
    call.halfClose()
    try outcome.get().fold(status => throw error(status), identity)
    finally finished(work)
  }

  /**
   * Finds the real cause of an error that the sidecar's death may have caused, such as a failure to
   * map its shared memory. Returns a `SidecarLostException` if the sidecar is found to be lost
   * within a second, and otherwise `e`.
   */
  def lossOr(e: Exception): Exception =
    if (Try(loss.get(1, TimeUnit.SECONDS)).isSuccess) lostError else e

  /** Sends the `Hello` message and waits for the sidecar's first reply. Throws if none comes. */
  private[sidecar] def handshake(hello: Hello): Unit = {
    onMonitor {
      monitor.scheduleWithFixedDelay(() => checkHeartbeat(), 1, 1, TimeUnit.SECONDS)
      attendCall.sendMessage(HostMessage.newBuilder().setHello(hello).build())
    }
    if (!answered.join()) throw new IOException(awaitCleanup())
  }

  private[sidecar] def close(reason: String): Unit = {
    process.foreach(_.stop())
    abandon(reason)
    awaitCleanup()
  }

  /**
   * Marks the sidecar as lost, and has the monitor thread kill it and free its memory and spill
   * files. This does not block, so any thread may call it, even gRPC's.
   */
  private def abandon(reason: String): Unit = if (loss.complete(reason)) {
    answered.complete(false)
    onMonitor {
      val exit = process.flatMap(_.exitCode).map(code => s"it exited with code $code")
      try {
        process.foreach(_.kill())
        rpc.close()
        account.release(Long.MaxValue)
        spillFolders.foreach(Connection.delete)
      } finally {
        cleanedUp.complete(exit.getOrElse(reason))
        monitor.shutdown()
      }
    }
  }

  /** Waits until the cleanup after a lost sidecar is complete, and returns why it was lost. */
  private[sidecar] def awaitCleanup(): String = cleanedUp.join()

  private def error(status: Status): Exception = {
    if (status.getCode == Status.Code.UNAVAILABLE || status.getCause.isInstanceOf[IOException]) {
      abandon(Rpc.describe(status))
    }
    if (isLost) lostError
    else
      new SparkException(
        s"Accel's sidecar closed a gRPC call with the status ${Rpc.describe(status)}")
  }

  private def lostError = new SidecarLostException(s"Accel's sidecar was lost: ${awaitCleanup()}")

  private def onAttendMessage(message: EngineMessage): Unit = {
    silentSeconds.set(0)
    answered.complete(true)
    if (message.hasHeartbeat) latest = message.getHeartbeat
    else if (message.hasRelease) onMonitor(account.release(message.getRelease.getBytes))
    else if (message.hasRequest) onMonitor {
      val request = message.getRequest
      val granted = if (isLost) 0L else account.reserve(request.getReserve)
      val reply = Reply.newBuilder().setId(request.getId).setBytes(granted)
      attendCall.sendMessage(HostMessage.newBuilder().setReply(reply).build())
    }
  }

  private def checkHeartbeat(): Unit =
    if (silentSeconds.incrementAndGet() > timeout)
      abandon(s"it sent no heartbeat for $timeout seconds")

  private def onMonitor(work: => Unit): Unit =
    try monitor.execute(() => work)
    catch { case _: RejectedExecutionException => } // The cleanup has already run.
}

private object Connection {
  def delete(folder: Path): Unit = FileUtils.deleteQuietly(folder.toFile)
}
