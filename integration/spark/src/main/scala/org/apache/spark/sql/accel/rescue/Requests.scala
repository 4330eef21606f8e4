package org.apache.spark.sql.accel.rescue

import scala.util.Try

import org.apache.spark.TaskContext
import org.apache.spark.api.plugin.PluginContext
import org.apache.spark.sql.internal.{ReadOnlySQLConf, SQLConf}

/**
 * A task's request for a rescue, which it sends to the driver when its fragment fails.
 *
 * @param task identifies the task, and is the same for all its attempts
 * @param crashed whether the sidecar was lost, which another task's fragment may have caused
 * @param delivered whether the fragment had already passed some of its output to Spark
 * @param readAsRdd whether the task belongs to an action on an RDD, rather than on a Dataset
 */
private final case class Request(
    rescue: Long,
    task: String,
    attempt: Long,
    cause: String,
    crashed: Boolean,
    delivered: Boolean,
    readAsRdd: Boolean)

/**
 * Carries rescue requests from tasks to the driver. A request travels as a tuple, because Spark's
 * RPC threads may be unable to load Accel's classes.
 */
private[accel] object Requests {
  private val PollMillis = 20L
  private val ReadAsRdd = "accel.readAsRdd"

  @volatile private var driver = Option.empty[PluginContext]

  def connect(context: PluginContext): Unit = driver = Some(context)

  /**
   * Records whether the task belongs to an action on an RDD. Call it while the task opens its
   * iterators.
   *
   * PySpark's `df.rdd` shares its RDDs with the DataFrame's own actions, so only the task can tell
   * which kind of action it serves. For an RDD action, `SQLExecutionRDD` installs its own `SQLConf`
   * on the thread at this moment, in place of the usual `ReadOnlySQLConf`.
   */
  private[rescue] def noteReader(context: TaskContext): Unit =
    if (!SQLConf.get.isInstanceOf[ReadOnlySQLConf]) {
      context.getLocalProperties.setProperty(ReadAsRdd, "true")
    }

  /**
   * Asks the driver to run the task again. If the driver agrees, this waits until the driver kills
   * the attempt, and throws `TaskKilledException`. If the driver refuses, it returns.
   */
  def send(
      rescue: Long,
      context: TaskContext,
      cause: String,
      crashed: Boolean,
      delivered: Boolean): Unit = {
    val task = s"${context.stageId()}.${context.stageAttemptNumber()}.${context.partitionId()}"
    val readAsRdd = context.getLocalProperty(ReadAsRdd) != null
    val request = (rescue, task, context.taskAttemptId(), cause, crashed, delivered, readAsRdd)
    def isGranted = Try(driver.get.ask(request) == java.lang.Boolean.TRUE).getOrElse(false)
    while (!context.isInterrupted() && isGranted) Thread.sleep(PollMillis)
    context.killTaskIfInterrupted()
  }

  /**
   * Handles a request on the driver. Returns true if the task should wait to be killed and rerun.
   */
  def receive(message: Any): java.lang.Boolean = {
    val fields = message.asInstanceOf[(Long, String, Long, String, Boolean, Boolean, Boolean)]
    val request = Request.tupled(fields)
    Rescue.find(request.rescue).exists(_.consider(request))
  }
}
