package org.apache.spark.sql.accel.exec

import org.apache.spark.SparkException
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.shim.StreamNodes
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The node for every native operator other than an exchange, a write or a query's final limit. */
final case class AccelOperatorExec(original: SparkPlan, originalExpressions: Seq[Expression])
    extends AccelExec
    with StreamNodes.NamesItsSource {
  override def children: Seq[SparkPlan] = original.children
  override def supportsColumnar: Boolean = true

  override lazy val metrics: Map[String, SQLMetric] =
    NativeMetrics.create(sparkContext, original) ++ (original match {
      case ScanSource(source) => source.driverMetrics
      case _ => Map.empty
    })

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = original match {
    case coalesce: CoalesceExec => Subtree.coalesced(coalesce, this)
    case _ => Subtree.of(this).outputs(this).batches
  }

  override protected def doExecute(): RDD[InternalRow] = Rows.of(this, executeColumnar()).execute()

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[SparkPlan]): SparkPlan =
    rewrap(original.withNewChildren(newChildren))
}

/** The limit at the top of a query. It yields rows, so that collecting them can stop early. */
final case class AccelCollectLimitExec(original: CollectLimitExec)
    extends AccelExec
    with UnaryExecNode {
  override def child: SparkPlan = original.child

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, original)

  /**
   * Like `CollectLimitExec`, runs a few partitions first, and more only if rows are still missing.
   */
  override def executeCollect(): Array[InternalRow] = executeQuery {
    val rows =
      Rows.of(this, Subtree.inAnyTasks(child).locallyLimited(this).outputs(this).internalBatches)
    val all = if (original.limit >= 0) rows.executeTake(original.limit) else rows.executeCollect()
    val result = all.drop(original.offset)
    val count = longMetric(NativeMetrics.Rows.key)
    count.set(result.length.toLong)
    val execution = sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sparkContext, execution, Seq(count))
    result
  }

  override protected def doExecute(): RDD[InternalRow] =
    Rows.of(this, Subtree.of(this).outputs(this).batches).execute()

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}

/** Hands the rows or batches of a Spark operator to the native node above. */
final case class AccelAdapterExec(child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def supportsColumnar: Boolean = true

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, this)

  override protected def doExecute(): RDD[InternalRow] =
    throw SparkException.internalError("An adapter runs only as part of a native fragment.")

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)
}

private[exec] object Rows {

  /** A plan that yields `batches`, which have the columns of `node`, as unsafe rows. */
  def of(node: SparkPlan, batches: RDD[ColumnarBatch]): RDDScanExec = {
    import scala.jdk.CollectionConverters._
    val rows = batches.mapPartitionsInternal(_.flatMap(_.rowIterator().asScala))
    node.session.withActive(RDDScanExec(node.output, rows, node.nodeName))
  }
}
