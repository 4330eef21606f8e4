package org.apache.spark.sql.accel.rescue

import java.util.WeakHashMap
import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Success, Try}

import org.apache.spark.{NarrowDependency, Partition, SparkEnv}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.internal.Logging
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.TaskSchedulerImpl
import org.apache.spark.sql.accel.Redaction
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.util.{ThreadUtils, Utils}

/**
 * The driver's side of the rescue of one native RDD. Once the rescue has begun, all tasks of the
 * RDD that have not yet started run on Spark's operators, since natively they would likely fail
 * too.
 *
 * @param node the name of the plan's node, for the log
 * @param tasks counts the tasks that finish on Spark's operators
 * @param feedsUserCode whether rows may go to user code, such as `foreach`, whose effects a new
 *   attempt would repeat
 * @param mayUseSpark whether Spark's operators may take over. If not, as in strict mode, a task is
 *   rerun only after a crash of the sidecar, and natively.
 * @param noteCause is called once, with the failure that began the rescue
 * @param build makes Spark's RDD, with the same partitions. It must run no job, since the tasks
 *   that wait for it may hold every core.
 */
private[accel] final class Rescue(
    session: SparkSession,
    node: String,
    tasks: SQLMetric,
    feedsUserCode: Boolean,
    mayUseSpark: Boolean,
    noteCause: String => Unit)(build: () => RDD[_])
    extends Logging {
  import Rescue._

  val id: Long = register(this)

  private val sc = session.sparkContext
  private val classLoader = Utils.getContextOrSparkClassLoader

  /**
   * Spark's RDD and its serialized form, once they are built. The reference to the RDD keeps
   * Spark's `ContextCleaner` from removing the broadcasts that it uses.
   */
  @volatile private var built = Option.empty[Try[(RDD[_], Broadcast[Array[Byte]])]]

  // Only the driver plugin's single RPC thread uses these fields, so they need no lock.
  private var begun = false
  private lazy val killedAttempts = mutable.Set.empty[Long]
  private lazy val restartedTasks = mutable.Set.empty[String]
  private lazy val rescuedTasks = mutable.Set.empty[String]

  /**
   * What a new attempt needs to compute `partition` on Spark, or None while it should be native.
   */
  private[rescue] def replacement(partition: Int): Option[Replacement] =
    built.flatMap(_.toOption).map { case (rdd, bytes) =>
      Replacement(bytes, rdd.partitions(partition))
    }

  /**
   * Returns true if the task should wait to be killed and rerun, and false if it should fail. A
   * waiting task repeats its request until it is killed.
   */
  private[rescue] def consider(request: Request): Boolean =
    if (killedAttempts(request.attempt)) true
    else if (!isSafe(request)) false
    // A crash fails every running fragment of the executor, including the innocent ones. So each
    // task gets one more native attempt before Spark's operators take over.
    else if (request.crashed && restartedTasks.add(request.task)) {
      kill(request, "Accel runs the task again on a new sidecar")
    } else if (!mayUseSpark) false
    else {
      if (!begun) begin(Redaction.text(session.sessionState.conf, request.cause).take(MaxCause))
      built.forall { result =>
        result.isSuccess && rescuedTasks.add(request.task) &&
        kill(request, "Accel runs the task again on Spark's operators")
      }
    }

  /**
   * Whether a rerun is safe for user code that has already seen some rows. A rerun counts as safe
   * if Spark is set to retry failed tasks, because that code would then see the rows twice in any
   * case.
   */
  private def isSafe(request: Request): Boolean =
    !request.delivered || !(feedsUserCode || request.readAsRdd) || (sc.taskScheduler match {
      case scheduler: TaskSchedulerImpl => scheduler.maxTaskFailures > 1
      case _ => false
    })

  private def kill(request: Request, reason: String): Boolean = {
    killedAttempts += request.attempt
    sc.killTaskAttempt(request.attempt, interruptThread = false, reason)
  }

  private def begin(cause: String): Unit = {
    begun = true
    val name = Redaction.parts(session.sessionState.conf, node)
    builders.execute { () =>
      try {
        val result = Utils.withContextClassLoader(classLoader)(session.withActive(prepare()))
        logWarning(s"Accel rescues $name, whose remaining tasks run on Spark's operators: $cause")
        noteCause(cause)
        built = Some(Success(result))
      } catch {
        case e: Throwable =>
          logWarning(s"Accel cannot rescue $name, which failed: $cause", e)
          built = Some(Failure(e))
      }
    }
  }

  private def prepare(): (RDD[_], Broadcast[Array[Byte]]) = {
    val rdd = build()
    resolve(rdd)
    val bytes = SparkEnv.get.closureSerializer.newInstance().serialize((rdd, tasks))
    (rdd, sc.broadcast(JavaUtils.bufferToArray(bytes)))
  }
}

private object Rescue {
  private val MaxCause = 300

  private val ids = new AtomicLong

  /** All rescues, held weakly, so that each lives only as long as its RDD. */
  private val all = new WeakHashMap[Rescue, Unit]

  private lazy val builders = ThreadUtils.newDaemonCachedThreadPool("accel-rescue")

  private def register(rescue: Rescue): Long = {
    all.synchronized(all.put(rescue, ()))
    ids.incrementAndGet()
  }

  /**
   * Forces the partitions and dependencies of `rdd` and its parents before it is serialized. An RDD
   * computes them lazily and only on the driver. Normally the scheduler triggers that, but it never
   * sees this RDD.
   */
  private def resolve(rdd: RDD[_]): Unit = {
    rdd.partitions
    rdd.dependencies.collect { case narrow: NarrowDependency[_] => resolve(narrow.rdd) }
  }

  def find(id: Long): Option[Rescue] = all.synchronized(all.keySet.asScala.find(_.id == id))
}

/**
 * What a rescued task runs: Spark's RDD, the metric that counts rescued tasks, and the partition to
 * compute. The RDD and the metric stay serialized until the task has started, because an
 * accumulator registers with the task that deserializes it.
 */
private final case class Replacement(rddAndMetric: Broadcast[Array[Byte]], partition: Partition)
