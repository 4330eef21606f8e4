package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelExec}
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression
import org.apache.spark.sql.catalyst.trees.TreePattern.IN_SUBQUERY_EXEC
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec

/**
 * Keeps Spark's dynamic partition pruning working.
 *
 * Spark plans the pruning subquery separately from the join, and then looks for an equal broadcast
 * in the join to share. If Accel changed only one of the two copies, Spark would find no match,
 * and would either skip the pruning or compute the broadcast twice.
 */
private object DynamicPruning {

  /** Whether a scan in `plan` is pruned dynamically. */
  def isIn(plan: SparkPlan): Boolean =
    plan.exists(_.expressions.exists(_.exists(_.isInstanceOf[DynamicPruningExpression])))

  /**
   * Without adaptive execution, Spark applies no columnar rule to the pruning subquery's broadcast.
   * This applies `replace` to that broadcast, so that it stays equal to the join's.
   */
  def replanBroadcasts(plan: SparkPlan, replace: ReplaceOperators): SparkPlan =
    plan.transformAllExpressionsWithPruning(_.containsPattern(IN_SUBQUERY_EXEC)) {
      case in: InSubqueryExec =>
        in.plan match {
          case keys: SubqueryBroadcastExec if keys.child.isInstanceOf[BroadcastExchangeExec] =>
            val rules = Seq(new AccelColumnarRule(replace))
            val replan = ApplyColumnarRulesAndInsertTransitions(rules, outputsColumnar = false)
            val exchange = CollapseCodegenStages()(replan(unprepared(keys.child)))
            in.withNewPlan(keys.copy(child = exchange))
          case _ => in
        }
    }

  /** Spark's own operators in `plan`, with no native nodes, transitions or generated code. */
  def unprepared(plan: SparkPlan): SparkPlan = plan match {
    case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec | _: RowToColumnarExec |
        _: AccelAdapterExec =>
      unprepared(plan.children.head)
    case native: AccelExec => unprepared(native.original)
    case _ => plan.mapChildren(unprepared)
  }
}
