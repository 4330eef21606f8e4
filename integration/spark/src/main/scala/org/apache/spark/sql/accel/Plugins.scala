package org.apache.spark.sql.accel

import java.util.{Map => JavaMap}

import io.accel.proto.Hello

import org.apache.spark.{SparkContext, SparkEnv, SparkException}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext}
import org.apache.spark.internal.Logging
import org.apache.spark.internal.config.{EXECUTOR_CORES, IO_ENCRYPTION_ENABLED}
import org.apache.spark.sql.accel.pool.PoolPlan
import org.apache.spark.sql.accel.profile.Profiler
import org.apache.spark.sql.accel.rescue.Requests
import org.apache.spark.sql.accel.shim.{Explain, Linkage, MemorySettings, Part}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_SESSION_EXTENSIONS

/** Sets the application up for Accel, or changes nothing at all if Accel cannot run. */
final class AccelDriverPlugin extends DriverPlugin with Logging {
  import AccelDriverPlugin._

  private var running = Option.empty[SparkContext]

  override def init(sc: SparkContext, context: PluginContext): JavaMap[String, String] = {
    val conf = sc.conf
    start(sc) match {
      case Some(pool) =>
        logInfo(pool.explanation)
        Linkage.warning.foreach(logWarning(_))
        val extensions = conf.get(SPARK_SESSION_EXTENSIONS).getOrElse(Nil) :+ Extensions
        conf.set(SPARK_SESSION_EXTENSIONS, extensions.distinct)
        Spelling.checkKeys(conf.getAll.map(_._1))
        Explain.enable(conf).failed.foreach { e =>
          logWarning("Accel could not extend EXPLAIN, which will not show fallback reasons.", e)
        }
        shipCommonJar(sc)
        running = Some(sc)
        JavaMap.of(Active, "true")
      case None if conf.get(AccelConf.Mode) == AccelConf.Modes.Strict =>
        throw new SparkException(s"${AccelConf.Mode.key} is strict, and ${Sidecar.unavailable.get}")
      case None => JavaMap.of()
    }
  }

  /** Starts the sidecar and creates the pool. If either fails, Accel is off, and logs why. */
  private def start(sc: SparkContext): Option[PoolPlan] = {
    def orOff[T](step: Either[String, T]) = step.left.map(Sidecar.disable).toOption
    val cores = SparkContext.numDriverCores(sc.master, sc.conf).max(1)
    for {
      _ <- orOff(Linkage.whyNot(Part.Engine).toLeft(()))
      _ <- orOff(Either.cond(!sc.conf.get(IO_ENCRYPTION_ENABLED), (), NoEncryption))
      pool <- orOff(PoolPlan(sc.conf, Runtime.getRuntime.maxMemory))
      if Sidecar.start(sc.env, pool.privateBytes, cores)(Sidecar.disable)
      _ <- orOff(MemorySettings(sc, pool.settings))
    } yield pool
  }

  /**
   * Attaches the profiler. `registerMetrics` is the first method of a plugin that Spark calls after
   * its UI and listener bus have started.
   */
  override def registerMetrics(appId: String, context: PluginContext): Unit =
    if (Linkage.whyNot(Part.Profiles).isEmpty) running.foreach(Profiler.attach)

  /**
   * In the Python package, the jars of all Sparks share one jar of sidecars and libraries, which
   * their manifests put on the driver's class path. This gives it to the executors as well, before
   * they load their plugins.
   */
  private def shipCommonJar(sc: SparkContext): Unit = {
    val common = classOf[Hello].getProtectionDomain.getCodeSource.getLocation.toString
    if (!sc.isLocal && common.endsWith("/accel-common.jar")) {
      sc.addJar(common)
      val urls = sc.listJars().filter(_.endsWith("/accel-common.jar"))
      sc.conf.set(InitialJars, (sc.conf.getOption(InitialJars) ++ urls).mkString(","))
    }
  }

  /**
   * Receives from an executor either the reason why its sidecar is unusable, or a rescue request.
   */
  override def receive(message: Any): AnyRef = message match {
    case reason: String =>
      Sidecar.disable(reason)
      null
    case request => Requests.receive(request)
  }

  override def shutdown(): Unit = Sidecar.stop()
}

private[accel] object AccelDriverPlugin {
  val Extensions = "org.apache.spark.sql.accel.plan.AccelExtensions"

  /** The key by which the driver tells the executors' plugins to start their sidecars. */
  val Active = "active"

  private val NoEncryption =
    s"${IO_ENCRYPTION_ENABLED.key} is on, and it cannot encrypt its shuffle and spill files"

  /** The setting in which `SparkContext` lists the jars that an executor fetches as it starts. */
  private val InitialJars = "spark.app.initial.jar.urls"
}

/** Runs an executor's sidecar. In local mode it starts none, since tasks use the driver's. */
final class AccelExecutorPlugin extends ExecutorPlugin {
  private var started = false

  override def init(context: PluginContext, fromDriver: JavaMap[String, String]): Unit = {
    val (conf, id) = (context.conf, context.executorID)
    Requests.connect(context)
    started =
      fromDriver.containsKey(AccelDriverPlugin.Active) && id != SparkContext.DRIVER_IDENTIFIER
    if (started) {
      // Without spark.executor.cores, a standalone executor takes all of its worker's cores.
      val all =
        conf.get("spark.master", "").startsWith("spark://") && !conf.contains(EXECUTOR_CORES)
      val cores = if (all) Runtime.getRuntime.availableProcessors else conf.get(EXECUTOR_CORES)
      Sidecar.start(SparkEnv.get, conf.get(AccelConf.PrivatePoolBytes), cores) { reason =>
        context.send(s"on executor $id $reason")
      }
    }
  }

  override def shutdown(): Unit = if (started) Sidecar.stop()
}
