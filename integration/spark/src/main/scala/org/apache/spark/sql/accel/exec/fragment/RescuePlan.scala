package org.apache.spark.sql.accel.exec.fragment

import scala.collection.compat._

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.{AccelExec, Partitions}
import org.apache.spark.sql.accel.shim.Samples
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Builds the plan of Spark operators that replaces a native subtree in a rescue.
 *
 * The plan reads the same inputs as the subtree, so it has the same partitions and needs no extra
 * stage. The plans that these methods return yield rows, and get generated code only from
 * `withCodegen`.
 */
private[accel] object RescuePlan {

  /**
   * `op` over `children`, with exactly the sorts that Spark needs. If `op` is a semi join that
   * Accel added only to drop rows early (a join filter), it is left out.
   */
  def operator(op: SparkPlan, children: Seq[SparkPlan]): SparkPlan = op match {
    case _ if op.getTagValue(AccelExec.JoinFilter).isDefined => children.head
    // These operators add to the same metrics as the native node does.
    case TableFormats.Expanded(chain) =>
      def over(step: SparkPlan): SparkPlan =
        if (step eq op.children.head) children.head else step.mapChildren(over)
      over(chain)
    case sample: SampleExec => Samples.pinned(sample).withNewChildren(children)
    case sort: SortExec if !sort.global => sorted(children.head, sort.sortOrder)
    case _ =>
      refuseIfItRunsAJob(op)
      op.withNewChildren(children.lazyZip(op.requiredChildOrdering).map(sorted))
  }

  /** The first `limit` rows of each partition in the given order. A negative limit keeps all. */
  def limited(plan: SparkPlan, order: Seq[SortOrder], limit: Int): SparkPlan =
    if (limit < 0) plan else LocalLimitExec(limit, sorted(plan, order))

  /** The output of an exchange, or of any other plan that is ready to run. */
  def input(plan: SparkPlan): SparkPlan = rows(OpaqueLeaf(plan, plan.output))

  /**
   * The Spark operators below an adapter. Their top whole-stage codegen is unwrapped, so that they
   * are compiled together with the operators above. As in plain Spark, a column is then computed
   * only for the rows that reach its first use.
   */
  def adapted(plan: SparkPlan): SparkPlan = {
    def withoutCodegen(node: SparkPlan): SparkPlan = node match {
      case InputAdapter(child) => OpaqueLeaf(child, child.output)
      case _ => node.mapChildren(withoutCodegen)
    }
    plan match {
      case codegen: WholeStageCodegenExec => withoutCodegen(codegen.child)
      case _ => input(plan)
    }
  }

  def rows(plan: SparkPlan): SparkPlan =
    if (plan.supportsColumnar) ColumnarToRowExec(plan) else plan

  def withCodegen(plan: SparkPlan): SparkPlan = CollapseCodegenStages()(plan)

  private def sorted(plan: SparkPlan, order: Seq[SortOrder]): SparkPlan =
    if (SortOrder.orderingSatisfies(plan.outputOrdering, order)) plan
    else SortExec(order, global = false, plan)

  private def refuseIfItRunsAJob(op: SparkPlan): Unit =
    if (Partitions.gatheredSide(op).isDefined) {
      throw new UnsupportedOperationException(
        "A nested-loop join that returns unmatched broadcast rows cannot be rescued: " +
          "Spark would need an extra job for it, and the waiting tasks may hold every core.")
    }

  /**
   * Wraps a plan as a leaf. Spark's rules would otherwise copy it, and so run its exchanges again.
   */
  private final case class OpaqueLeaf(@transient plan: SparkPlan, output: Seq[Attribute])
      extends LeafExecNode {
    override def supportsColumnar: Boolean = plan.supportsColumnar
    override def vectorTypes: Option[Seq[String]] = plan.vectorTypes
    override def outputPartitioning: Partitioning = plan.outputPartitioning
    override def outputOrdering: Seq[SortOrder] = plan.outputOrdering

    override protected def doExecute(): RDD[InternalRow] = plan.execute()
    override protected def doExecuteColumnar(): RDD[ColumnarBatch] = plan.executeColumnar()
    override protected[sql] def doExecuteBroadcast[T](): Broadcast[T] = plan.executeBroadcast()
  }
}
