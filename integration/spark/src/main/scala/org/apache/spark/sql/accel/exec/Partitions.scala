package org.apache.spark.sql.accel.exec

import scala.collection.compat._

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.catalyst.expressions.{Ascending, SortOrder}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.{FullOuter, InnerLike, RightOuter}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec

/** Answers questions about how an operator depends on the partitioning of its input. */
private[accel] object Partitions {

  /**
   * Whether `plan`, or a native operator below it in the same stage, uses the index of its
   * partition, as `range()`, a sample and `rand()` do.
   */
  private[exec] def dependsOnPartitionIndex(plan: SparkPlan): Boolean = plan match {
    case _: Exchange => false
    case native: AccelExec =>
      native.original match {
        case _: RangeExec | _: SampleExec => true
        case op =>
          !op.expressions.forall(_.deterministic) || op.children.exists(dependsOnPartitionIndex)
      }
    case _ => false
  }

  /**
   * The sort that `input` needs before a round-robin shuffle, unless its order is already
   * repeatable. Without the sort, a retried task could send rows to other partitions than its first
   * attempt did, and so lose or duplicate rows (SPARK-23207).
   */
  def sortBeforeRoundRobin(input: SparkPlan): Option[SortExec] =
    Option.unless(input.output.isEmpty || inRepeatableOrder(input)) {
      SortExec(input.output.map(SortOrder(_, Ascending)), global = false, input)
    }

  /**
   * The side of `op` that must be gathered into one partition, if any. That is the streamed side of
   * a nested-loop join that returns rows of its broadcast side by whether they match, such as a
   * left outer join that broadcasts its left side. Only a task that sees the whole streamed side
   * can tell that a broadcast row has no match.
   */
  def gatheredSide(op: SparkPlan): Option[SparkPlan] = op match {
    case join: BroadcastNestedLoopJoinExec =>
      (join.joinType, join.buildSide) match {
        case (_: InnerLike, _) | (RightOuter, BuildLeft) => None
        case (_, BuildLeft) => Some(join.right)
        case (RightOuter | FullOuter, _) => Some(join.left)
        case _ => None
      }
    case _ => None
  }

  private[exec] def inRepeatableOrder(plan: SparkPlan): Boolean = plan match {
    case native: AccelExec => inRepeatableOrder(native.original)
    case ScanSource(_) | _: RangeExec | _: LocalTableScanExec => true
    case _: ProjectExec | _: FilterExec | _: SampleExec | _: ExpandExec | _: GenerateExec |
        _: UnionExec | _: AccelAdapterExec | _: ColumnarToRowTransition | _: RowToColumnarExec |
        _: WholeStageCodegenExec | _: InputAdapter =>
      plan.children.forall(inRepeatableOrder)
    case _ => false
  }
}
