package org.apache.spark.sql.accel.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelExec, NativeShuffle}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec

/** A leaf that stands for a plan which is ready to run, while operators above it are planned. */
private[accel] final case class PlannedRows(rows: SparkPlan) extends LeafExecNode {
  override def output: Seq[Attribute] = rows.output
  override def outputOrdering: Seq[SortOrder] = rows.outputOrdering
  override protected def doExecute(): RDD[InternalRow] = rows.execute()

  /** The native node that yields these rows, if they are only converted from its batches. */
  def native: Option[SparkPlan] = {
    def below(node: SparkPlan): Option[SparkPlan] = node match {
      case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec =>
        below(node.children.head)
      case _: AccelExec | NativeShuffle(_) => Some(node).filter(_.supportsColumnar)
      case _ => None
    }
    below(rows)
  }
}

/**
 * Adds operators to a plan that Spark has already prepared. A stream's sink needs that: it gets a
 * micro-batch after planning, and the query later reads its progress from the very nodes of that
 * plan, so they must run as they are.
 */
private[accel] object PlannedRows {

  /**
   * The plan that `extend` builds over `plan`, with native nodes where possible. It must be a chain
   * of operators that need no shuffle. If `plan` is adaptive, this runs all its stages but the last.
   */
  def under(plan: SparkPlan)(extend: SparkPlan => SparkPlan): SparkPlan = plan.session.withActive {
    val rows = plan match {
      case adaptive: AdaptiveSparkPlanExec => adaptive.finalPhysicalPlan
      case _ => plan
    }
    connect(new ReplaceOperators(plan.session)(RowOrder.withSorts(extend(PlannedRows(rows)))))
  }

  /** Puts the prepared plan in the place of its leaf, and adds the transitions. */
  private def connect(node: SparkPlan): SparkPlan = {
    val isNative = node.isInstanceOf[AccelExec]
    node.mapChildren {
      case leaf: PlannedRows if isNative => leaf.native.getOrElse(AccelAdapterExec(leaf.rows))
      case leaf: PlannedRows => leaf.rows
      case child: AccelExec => if (isNative) connect(child) else ColumnarToRowExec(connect(child))
      case child => if (isNative) AccelAdapterExec(connect(child)) else connect(child)
    }
  }
}
