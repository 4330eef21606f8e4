package org.apache.spark.sql.accel.exec

import scala.concurrent.Future
import scala.jdk.CollectionConverters._

import org.apache.spark.MapOutputStatistics
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.shuffle.{
  BlockSizeEstimator,
  HeavyBlock,
  RangeBounds,
  RowCounts,
  ShuffleReadRDD,
  ShuffleWrite
}
import org.apache.spark.sql.accel.shim.PlanNodes.ShuffleNode
import org.apache.spark.sql.accel.shim.ShuffleFiles
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Alias, Expression}
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical.{RangePartitioning, RoundRobinPartitioning}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.metric._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A shuffle whose files the sidecar writes. Native and Spark operators can both read it. */
final case class AccelShuffleExchangeExec(
    original: ShuffleExchangeExec,
    originalExpressions: Seq[Expression])
    extends ShuffleNode
    with AccelExec {
  override def child: SparkPlan = original.child
  override def shuffleOrigin: ShuffleOrigin = original.shuffleOrigin
  override def advisoryPartitionSize: Option[Long] = original.advisoryPartitionSize
  override def supportsColumnar: Boolean = true

  private lazy val writeMetrics =
    SQLShuffleWriteMetricsReporter.createShuffleWriteMetrics(sparkContext)
  private lazy val readMetrics =
    SQLShuffleReadMetricsReporter.createShuffleReadMetrics(sparkContext)

  override lazy val metrics: Map[String, SQLMetric] =
    NativeMetrics.create(sparkContext, original) ++ writeMetrics ++ readMetrics +
      ("numPartitions" -> SQLMetrics.createMetric(sparkContext, "number of partitions"))

  @transient private lazy val heavyBlocks = sparkContext.collectionAccumulator[HeavyBlock]

  @transient private lazy val dependency: ShuffleWrite.Dependency = {
    awaitSubqueries()
    val rows = Subtree.inAnyTasks(child, this)
    val input = outputPartitioning match {
      case RoundRobinPartitioning(n) if n > 1 =>
        Partitions.sortBeforeRoundRobin(child).foldLeft(rows)(_.under(_, Map.empty))
      case _ => rows
    }
    val (partitioning, bounds) = outputPartitioning match {
      case range: RangePartitioning if range.numPartitions > 1 =>
        val bounds = if (willCoalesceToOne) Nil else sampleBounds(input, range)
        range.copy(numPartitions = bounds.size + 1) -> bounds
      case other => other -> Nil
    }
    val partitions = longMetric("numPartitions")
    partitions.set(partitioning.numPartitions.toLong)
    val execution = sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sparkContext, execution, Seq(partitions))
    val tasks = input.outputs(this).mapTasks(partitioning, bounds, nativeMetrics)
    ShuffleWrite.dependency(
      tasks,
      partitioning.numPartitions,
      Some(writeMetrics),
      repeatable = Retries.areEquivalent(original),
      BlockSizeEstimator.of(this, tasks.getNumPartitions),
      Some(heavyBlocks)
    )
  }

  /** How the rows fell into partitions. The shuffle must have run. */
  @transient private[accel] lazy val rowCounts: RowCounts = {
    val total = runtimeStatistics.rowCount.get.toLong
    new RowCounts(heavyBlocks.value.asScala.toSeq, total, numMappers, numPartitions)
  }

  /**
   * Whether tasks may divide a block by row number. Every attempt at a map task must then write the
   * same rows in the same order, since one reader may get the first attempt and another the second.
   */
  private[accel] def allowsRowRanges: Boolean =
    ShuffleFiles.areSparksOwn && Retries.areIdentical(original)

  /** Whether the user could notice if this shuffle's partitions differed from plain Spark's. */
  private[exec] def hasObservedPartitions: Boolean =
    getTagValue(AccelShuffleExchangeExec.Unobserved).isEmpty

  /**
   * Whether this range shuffle has so few rows that adaptive execution would coalesce it to one
   * partition, whatever its bounds. The job that samples the bounds can then be skipped. This is
   * the usual last step of a query with ORDER BY.
   *
   * The job is not skipped if the user can see the partitions, as in a cache, which does not
   * coalesce them. Nor is it skipped above a UDF, which Spark's own sampling job would call.
   */
  private def willCoalesceToOne: Boolean = {
    def bytesAtMost(plan: SparkPlan): Option[BigInt] = plan match {
      case stage: ShuffleQueryStageExec => stage.computeStats().map(_.sizeInBytes)
      case read: AQEShuffleReadExec => bytesAtMost(read.child)
      case AccelOperatorExec(op @ (_: BaseAggregateExec | _: FilterExec | _: ProjectExec), _)
          if !UserCode.isIn(op) =>
        bytesAtMost(op.children.head)
      case _ => None
    }
    val smallest = conf.getConf(SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE)
    shuffleOrigin == ENSURE_REQUIREMENTS && conf.coalesceShufflePartitionsEnabled &&
    !hasObservedPartitions && !UserCode.isIn(original) && bytesAtMost(child).exists(_ < smallest)
  }

  private def sampleBounds(input: Subtree, range: RangePartitioning): Seq[InternalRow] = {
    val keys = ProjectExec(range.ordering.map(key => Alias(key.child, "key")()), child)
    val points = conf.rangeExchangeSampleSizePerPartition
    val batches = input.under(keys, Map.empty).outputs(this).internalBatches
    RangeBounds(batches, range.ordering, range.numPartitions, points)
  }

  override def numMappers: Int = dependency.rdd.getNumPartitions
  override def numPartitions: Int = dependency.partitioner.numPartitions
  override def dependencyId: Int = dependency.shuffleId

  @transient override lazy val mapOutputStatisticsFuture: Future[MapOutputStatistics] =
    if (numMappers == 0) Future.successful(null) else sparkContext.submitMapStage(dependency)

  /**
   * Reports the size that the rows have as `UnsafeRow`s, so that adaptive execution makes the same
   * choices as for Spark's own shuffle.
   */
  override def runtimeStatistics: Statistics = {
    val rows = metrics(SQLShuffleWriteMetricsReporter.SHUFFLE_RECORDS_WRITTEN).value
    Statistics(metrics(NativeMetrics.DataSize.key).value, Some(rows))
  }

  override def getShuffleRDD(specs: Array[ShufflePartitionSpec]): RDD[ColumnarBatch] =
    new ShuffleReadRDD(dependency, output, specs, Some(readMetrics))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    getShuffleRDD(Array.tabulate(numPartitions)(i => CoalescedPartitionSpec(i, i + 1)))

  /**
   * Yields the shuffle's output as rows. Spark calls this when a query ends in this exchange,
   * because the exchange must be the root of its stage, and so can have no transition above it.
   */
  override protected def doExecute(): RDD[InternalRow] = Rows.of(this, executeColumnar()).execute()

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}

object AccelShuffleExchangeExec {

  /**
   * The rewrite `SkipShuffleSampling` puts this tag on a shuffle whose partitions no user can see.
   */
  private[accel] val Unobserved = TreeNodeTag[Unit]("accel.unobservedPartitions")
}

/** Matches a native shuffle, through the wrappers of adaptive execution and of reuse. */
object NativeShuffle {
  def unapply(plan: SparkPlan): Option[AccelShuffleExchangeExec] = plan match {
    case exchange: AccelShuffleExchangeExec => Some(exchange)
    case read: AQEShuffleReadExec => unapply(read.child)
    case stage: ShuffleQueryStageExec => unapply(stage.plan)
    case reused: ReusedExchangeExec => unapply(reused.child)
    case _ => None
  }
}
