package org.apache.spark.sql.accel.sidecar

import java.io.IOException
import java.nio.file.Path

import scala.annotation.tailrec
import scala.concurrent.duration._
import scala.util.{Failure, Try}

import io.accel.proto.{Hello, Protocol}

import org.apache.spark.SparkEnv
import org.apache.spark.internal.Logging
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.pool.Pool
import org.apache.spark.util.Utils

/**
 * Keeps a sidecar running. A sidecar that was lost is replaced when one is next needed.
 *
 * @param giveUp is called with the reason when the sidecar is so unreliable that new queries should
 *   run on plain Spark. The supervisor still restarts the sidecar after that, for the queries that
 *   already have native plans.
 */
private[accel] final class Supervisor(env: SparkEnv, pool: Pool, cores: Int, giveUp: String => Unit)
    extends Logging {
  import Supervisor._

  private val conf = env.conf
  @volatile private var current: Option[Connection] = None
  private val crashes = new CrashCounter
  private var stopped = false

  /** Returns a live connection, and starts a sidecar if needed. Throws `SidecarLostException`. */
  def connection(): Connection = current.filterNot(_.isLost).getOrElse(replace())

  def stop(): Unit = synchronized {
    stopped = true
    current.foreach(_.close(Stopping))
    current = None
  }

  private def replace(): Connection = synchronized {
    if (stopped) throw new SidecarLostException(Stopping)
    current.filter(_.isLost).foreach { lost =>
      current = None
      noteLoss(lost)
    }
    if (current.isEmpty) current = Some(open())
    current.get
  }

  private def noteLoss(lost: Connection): Unit = {
    logWarning(s"Accel's sidecar was lost (${lost.awaitCleanup()}), and is being replaced.")
    if (crashes.add(lost.lastWork)) {
      giveUp(s"its sidecar was lost ${CrashCounter.Limit} times in ${CrashCounter.Window}")
    }
  }

  private def open(): Connection =
    try {
      conf.get(AccelConf.SidecarAddress) match {
        case Some(UnixAddress(path)) => attach(Path.of(path))
        case Some(other) =>
          throw new IOException(s"${AccelConf.SidecarAddress.key} must be unix://PATH, not $other")
        case None => SidecarProcess.start(conf, cores)((process, at) => connect(Some(process), at))
      }
    } catch {
      case e: IOException =>
        val reason = s"its sidecar cannot start: ${e.getMessage}"
        // If Spark kills the task that is restarting the sidecar, the start fails through no fault
        // of the sidecar. That is no reason to turn Accel off.
        if (!Thread.currentThread.isInterrupted) giveUp(reason)
        throw new SidecarLostException(s"Accel failed because $reason")
    }

  /**
   * Connects to a sidecar that this JVM does not manage. It retries until the timeout, because that
   * sidecar may still be starting or restarting.
   */
  private def attach(socket: Path): Connection = {
    if (conf.get(AccelConf.SidecarSharedDir).isEmpty) {
      throw new IOException(
        s"${AccelConf.SidecarAddress.key} is set, so ${AccelConf.SidecarSharedDir.key} must be too")
    }
    val deadline = conf.get(AccelConf.SidecarTimeout).seconds.fromNow
    @tailrec def attempt(): Connection =
      Try(connect(None, socket)) match {
        case Failure(_: IOException) if deadline.hasTimeLeft() =>
          Thread.sleep(AttachInterval.toMillis)
          attempt()
        case result => result.get
      }
    attempt()
  }

  private def connect(process: Option[SidecarProcess], socket: Path): Connection = {
    val regionDir = conf.get(AccelConf.SidecarSharedDir).getOrElse {
      // An empty folder name asks for shared memory in memfds (anonymous in-memory files). Only
      // Linux has those, so on macOS the sidecar maps ordinary files.
      if (Utils.isMac) Utils.getLocalDir(conf) else ""
    }
    val hello = Hello
      .newBuilder()
      .setProtocol(Protocol.PROTOCOL_VERSION_VALUE)
      .setPoolBytes(pool.bytes)
      .setRegionDir(regionDir)
    val connection = new Connection(env, pool, socket, process, conf.get(AccelConf.SidecarTimeout))
    connection.handshake(hello.build())
    connection
  }
}

private object Supervisor {
  private val UnixAddress = "unix://(.*)".r
  val AttachInterval: FiniteDuration = 250.millis
  val Stopping = "Spark is stopping"
}
