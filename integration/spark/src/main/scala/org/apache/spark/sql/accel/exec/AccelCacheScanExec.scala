package org.apache.spark.sql.accel.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, UnspecifiedDistribution}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Decodes a cached table in the engine. Spark's scan stays in the plan, as this node's child,
 * because EXPLAIN and the UI find the plan that filled the cache through it.
 */
final case class AccelCacheScanExec(child: SparkPlan) extends AccelExec with UnaryExecNode {
  override def original: SparkPlan = child
  override def supportsColumnar: Boolean = true
  override def requiredChildDistribution: Seq[Distribution] = Seq(UnspecifiedDistribution)
  override def requiredChildOrdering: Seq[Seq[SortOrder]] = Seq(Nil)
  override def mapExpressions(f: Expression => Expression): this.type = this

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, this)

  override def nodeName: String = "AccelCacheScan"
  override def simpleString(maxFields: Int): String = nodeName
  override def verboseString(maxFields: Int): String = nodeName
  override def verboseStringWithOperatorId(): String = s"\n$formattedNodeName\n"

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    Subtree.of(this).outputs(this).batches

  override protected def doExecute(): RDD[InternalRow] = Rows.of(this, executeColumnar()).execute()

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)
}

/** Matches the scan of a cached table, which adaptive execution wraps in a stage. */
object CacheScan {
  def unapply(plan: SparkPlan): Option[InMemoryTableScanExec] = plan match {
    case scan: InMemoryTableScanExec => Some(scan)
    case stage: TableCacheQueryStageExec => unapply(stage.plan)
    case _ => None
  }
}
