package org.apache.spark.sql.accel.exec

import java.util.concurrent.{Future => JavaFuture, TimeoutException, TimeUnit}

import scala.concurrent.{ExecutionContext, Future, Promise}
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.{BroadcastInput, Subtree}
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, UnsafeProjection}
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.internal.{SQLConf, StaticSQLConf}
import org.apache.spark.util.{SparkFatalException, ThreadUtils}

/**
 * Collects its child's rows as frames (serialized batches), and broadcasts them.
 *
 * A broadcast is planned before the join that reads it, and that join may stay on Spark. So this
 * node can also build Spark's hash relation from the frames, which it does only if a Spark join or
 * partition pruning asks. It reports `supportsColumnar = false`, so that Spark puts no transition
 * between it and those readers.
 */
final case class AccelBroadcastExchangeExec(original: BroadcastExchangeExec)
    extends BroadcastExchangeLike
    with AccelExec {
  import AccelBroadcastExchangeExec._

  override def child: SparkPlan = original.child

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, original)

  private def rows = metrics(NativeMetrics.Rows.key).value
  private def dataSize = metrics(NativeMetrics.DataSize.key).value

  override def runtimeStatistics: Statistics = Statistics(dataSize, Some(rows))

  /** A broadcast runs only once, so its metrics must survive later runs of the same query. */
  override def resetMetrics(): Unit = ()

  @transient private lazy val promise = Promise[Broadcast[Any]]()
  @transient @volatile private var frameBytes = 0L

  override protected def completionFuture: Future[Broadcast[Any]] = promise.future

  @transient override lazy val relationFuture: JavaFuture[Broadcast[Any]] =
    SQLExecution.withThreadLocalCaptured(session, threads) {
      try {
        val frames = broadcastFrames()
        promise.trySuccess(frames)
        frames
      } catch {
        case e: Throwable =>
          // A Scala future does not report a fatal error, so wrap it, as BroadcastExchangeExec
          // does.
          val failure = if (NonFatal(e)) e else new SparkFatalException(e)
          promise.tryFailure(failure)
          throw failure
      }
    }

  private def broadcastFrames(): Broadcast[Any] = {
    sparkContext.addJobTag(jobTag)
    sparkContext.setInterruptOnCancel(true)
    val encoded =
      Subtree.inAnyTasks(child).under(original, nativeMetrics, identity).outputs(this).frames
    val frames = sparkContext.runJob(encoded, CollectFrames, encoded.partitions.indices).flatten
    if (rows >= MaxRows) {
      throw QueryExecutionErrors.cannotBroadcastTableOverMaxTableRowsError(MaxRows, rows)
    }
    val maxBytes =
      SparkSettings.get(conf, "spark.sql.maxBroadcastTableSize").fold(MaxBytes)(_.toLong)
    if (dataSize >= maxBytes) {
      throw QueryExecutionErrors.cannotBroadcastTableOverMaxTableBytesError(maxBytes, dataSize)
    }
    frameBytes = frames.map(_.length.toLong).sum
    sparkContext.broadcast[Any](frames)
  }

  override protected def doPrepare(): Unit = relationFuture

  /** Waits for the broadcast to finish, and returns it as the input of a native join. */
  private[exec] def input: BroadcastInput = executeQuery {
    val timeout = conf.broadcastTimeout
    try {
      val frames = relationFuture.get(timeout, TimeUnit.SECONDS)
      new BroadcastInput(frames.asInstanceOf[Broadcast[Array[Array[Byte]]]], frameBytes)
    } catch {
      case e: TimeoutException =>
        sparkContext.cancelJobsWithTag(jobTag)
        relationFuture.cancel(true)
        throw QueryExecutionErrors.executeBroadcastTimeoutError(timeout, Some(e))
    }
  }

  @transient private lazy val sparkRelation: Broadcast[Any] = {
    def exchange = BroadcastExchangeExec(original.mode, Collected(output, input, rows))
    session.withActive(exchange).executeBroadcast[Any]()
  }

  override protected[sql] def doExecuteBroadcast[T](): Broadcast[T] = {
    // Wait for the frames before touching the lazy val sparkRelation. Initializing a lazy val locks
    // this node, and the thread that collects the frames needs the same lock.
    input
    sparkRelation.asInstanceOf[Broadcast[T]]
  }

  override protected def doExecute(): RDD[InternalRow] =
    throw QueryExecutionErrors.executeCodePathUnsupportedError(nodeName)

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}

object AccelBroadcastExchangeExec {

  /** The row limit of Spark's `BroadcastExchangeExec`. */
  private val MaxRows = 512000000L

  /** Its size limit in the releases that have no setting for that. */
  private val MaxBytes = 8L << 30

  /**
   * Collects the frames of one partition. This is an object because, for a lambda, Spark's
   * `ClosureCleaner` would spend time parsing the class file.
   */
  private object CollectFrames
      extends ((TaskContext, Iterator[Array[Byte]]) => Array[Array[Byte]])
      with Serializable {
    override def apply(context: TaskContext, frames: Iterator[Array[Byte]]): Array[Array[Byte]] =
      frames.toArray
  }

  /**
   * Feeds Spark's broadcast exchange with rows that the driver already has, so that no job runs.
   */
  private final case class Collected(output: Seq[Attribute], input: BroadcastInput, count: Long)
      extends LeafExecNode {
    override private[spark] def executeCollectIterator(): (Long, Iterator[InternalRow]) = {
      val unsafe = UnsafeProjection.create(schema)
      count -> input.rows(output.map(_.dataType)).map(unsafe(_).copy())
    }

    override protected def doExecute(): RDD[InternalRow] =
      throw QueryExecutionErrors.executeCodePathUnsupportedError(nodeName)
  }

  private lazy val threads = ExecutionContext.fromExecutorService {
    val count = SQLConf.get.getConf(StaticSQLConf.BROADCAST_EXCHANGE_MAX_THREAD_THRESHOLD)
    ThreadUtils.newDaemonCachedThreadPool("accel-broadcast", count)
  }
}

/** Matches a native broadcast, through the wrappers of adaptive execution and of reuse. */
object NativeBroadcast {
  def unapply(plan: SparkPlan): Option[AccelBroadcastExchangeExec] = plan match {
    case exchange: AccelBroadcastExchangeExec => Some(exchange)
    case stage: BroadcastQueryStageExec => unapply(stage.plan)
    case reused: ReusedExchangeExec => unapply(reused.child)
    case _ => None
  }
}
