package org.apache.spark.sql.accel

import java.util.{Map => JavaMap}

import io.accel.proto.Hello

import org.apache.spark.{SparkConf, SparkContext, SparkEnv, SparkException}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext}
import org.apache.spark.internal.Logging
import org.apache.spark.internal.config.{EXECUTOR_CORES, PUSH_BASED_SHUFFLE_ENABLED}
import org.apache.spark.sql.accel.exec.cache.AccelCacheSerializer
import org.apache.spark.sql.accel.pool.{PoolPlan, Room, StageProfiles, VirtualMemory}
import org.apache.spark.sql.accel.profile.Profiler
import org.apache.spark.sql.accel.rescue.Requests
import org.apache.spark.sql.accel.shim.{Explain, Linkage, MemorySettings, Part}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_SESSION_EXTENSIONS

/** Sets the application up for Accel, or changes nothing at all if Accel cannot run. */
final class AccelDriverPlugin extends DriverPlugin with Logging {
  import AccelDriverPlugin._

  @volatile private var running = Option.empty[SparkContext]
  @volatile private var room = Option.empty[Room]

  override def init(sc: SparkContext, context: PluginContext): JavaMap[String, String] = {
    val conf = sc.conf
    start(sc) match {
      case Some(pool) =>
        logInfo(pool.explanation)
        Linkage.warning.foreach(logWarning(_))
        if (conf.get(PUSH_BASED_SHUFFLE_ENABLED)) logWarning(NoPush)
        val extensions = conf.get(SPARK_SESSION_EXTENSIONS).getOrElse(Nil) :+ Extensions
        conf.set(SPARK_SESSION_EXTENSIONS, extensions.distinct)
        AccelCacheSerializer.install(conf)
        Spelling.checkKeys(conf.getAll.map(_._1))
        Explain.enable(conf).failed.foreach { e =>
          logWarning("Accel could not extend EXPLAIN, which will not show fallback reasons.", e)
        }
        shipCommonJar(sc)
        shrinkLocalBroadcasts(sc)
        running = Some(sc)
        room = pool.room
        JavaMap.of(Active, "true", Resized, room.isDefined.toString)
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
      wanted <- orOff(PoolPlan(sc.conf, Runtime.getRuntime.maxMemory))
      pool <- orOff(VirtualMemory.fit(sc.conf, wanted))
      if Sidecar.start(sc.env, pool.privateBytes, cores)(Sidecar.disable)
      _ <- orOff(MemorySettings(sc, pool.settings))
    } yield pool
  }

  /** This is the first method of a plugin that Spark calls after all its own parts have started. */
  override def registerMetrics(appId: String, context: PluginContext): Unit = for (sc <- running) {
    AccelMetrics.register(context.metricRegistry)
    if (Linkage.whyNot(Part.Profiles).isEmpty) Profiler.attach(sc)
    room.map(new StageProfiles(sc, sc.resourceProfileManager, _)).foreach {
      MemorySettings.manageProfilesWith(sc, _)
    }
  }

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
   * Spark allocates a block of 4 MiB for even the smallest broadcast, and makes one for each stage
   * and each scan. Each such array may start a collection of the whole heap, which in local mode
   * takes a core from the tasks. Blocks are never sent in that mode, so small ones cost nothing.
   */
  private def shrinkLocalBroadcasts(sc: SparkContext): Unit =
    if (sc.isLocal) sc.conf.setIfMissing("spark.broadcast.blockSize", "256k")

  /**
   * Receives from an executor the reason why its sidecar is unusable, a question about the size of
   * its sidecar, or a rescue request.
   */
  override def receive(message: Any): AnyRef = message match {
    case reason: String =>
      Sidecar.disable(reason)
      null
    case (SidecarOf, executorId: String) =>
      running.get.resourceProfileManager match {
        case profiles: StageProfiles => profiles.sidecarOf(executorId)
        // Until the application has started, there is only the default profile.
        case _ => room.map(_.poolBytes -> running.get.conf.get(EXECUTOR_CORES))
      }
    case request => Requests.receive(request)
  }

  override def shutdown(): Unit = Sidecar.stop()
}

private[accel] object AccelDriverPlugin {
  val Extensions = "org.apache.spark.sql.accel.plan.AccelExtensions"

  /** The key by which the driver tells the executors' plugins to start their sidecars. */
  val Active = "active"

  /** The key that tells an executor to ask for its sidecar's size, which depends on its profile. */
  val Resized = "resized"
  val SidecarOf = "sidecarOf"

  private val NoPush =
    "Push-based shuffle is off for Accel's native shuffles. Spark's own shuffles still use it."

  /** The setting in which `SparkContext` lists the jars that an executor fetches as it starts. */
  private val InitialJars = "spark.app.initial.jar.urls"
}

/** Runs an executor's sidecar. In local mode it starts none, since tasks use the driver's. */
final class AccelExecutorPlugin extends ExecutorPlugin {
  import AccelDriverPlugin.{Active, Resized, SidecarOf}

  private var started = false

  override def init(context: PluginContext, fromDriver: JavaMap[String, String]): Unit = {
    val (conf, id) = (context.conf, context.executorID)
    Requests.connect(context)
    started = fromDriver.containsKey(Active) && id != SparkContext.DRIVER_IDENTIFIER
    if (started) {
      AccelMetrics.register(context.metricRegistry)
      val sidecar =
        if (fromDriver.get(Resized).toBoolean) {
          val size = context.ask(SidecarOf -> id).asInstanceOf[Option[(Long, Int)]]
          size.map { case (poolBytes, cores) => Some(poolBytes) -> cores }
        } else Some(conf.get(AccelConf.PrivatePoolBytes) -> coresOf(conf))
      for ((poolBytes, cores) <- sidecar) {
        Sidecar.start(SparkEnv.get, poolBytes, cores)(why => context.send(s"on executor $id $why"))
      }
    }
  }

  /** Without spark.executor.cores, a standalone executor takes all of its worker's cores. */
  private def coresOf(conf: SparkConf): Int = {
    val all = conf.get("spark.master", "").startsWith("spark://") && !conf.contains(EXECUTOR_CORES)
    if (all) Runtime.getRuntime.availableProcessors else conf.get(EXECUTOR_CORES)
  }

  override def shutdown(): Unit = if (started) Sidecar.stop()
}
