package org.apache.spark.sql.accel.exec.fragment

import org.apache.spark.sql.accel.exec.{AccelOperatorExec, NativeBroadcast, NativeShuffle}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.{HashJoin, SortMergeJoinExec}
import org.apache.spark.sql.execution.window.WindowExec

/** Recognizes the fragments that need not start in a task whose shuffle partitions are empty. */
private object EmptyTasks {

  /** Whether `plan` reads only shuffles and broadcasts, and yields no row if the former have none. */
  def canSkip(plan: SparkPlan): Boolean = plan match {
    case NativeShuffle(_) => true
    case AccelOperatorExec(op, _) =>
      val needsInput = op match {
        case aggregate: BaseAggregateExec => aggregate.groupingExpressions.nonEmpty
        case _: ProjectExec | _: FilterExec | _: SortExec | _: WindowExec | _: ExpandExec |
            _: GenerateExec | _: HashJoin | _: SortMergeJoinExec =>
          true
        case _ => false
      }
      // A hash join never yields the unmatched rows of a broadcast.
      needsInput && op.children.filter(NativeBroadcast.unapply(_).isEmpty).forall(canSkip)
    case _ => false
  }
}
