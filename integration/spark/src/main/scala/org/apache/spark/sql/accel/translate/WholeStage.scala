package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions.LeafExpression
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.execution.{CodegenSupport, SparkPlan, UnionExec, WholeStageCodegenExec}
import org.apache.spark.sql.execution.joins.ShuffledJoin
import org.apache.spark.sql.internal.SQLConf

/**
 * Predicts whether plain Spark would run an operator in whole-stage generated code. That decides on
 * which rows Spark evaluates an expression, and so which errors a query raises.
 */
private[translate] object WholeStage {

  /** Whether Spark's `CollapseCodegenStages` rule would put `op` in whole-stage generated code. */
  def generates(op: SparkPlan): Boolean = op match {
    case code: CodegenSupport if isEnabled(op.conf) && code.supportCodegen =>
      val isInterpreted = op.expressions.exists(_.exists { e =>
        e.isInstanceOf[CodegenFallback] && !e.isInstanceOf[LeafExpression]
      })
      !isInterpreted &&
      !(op +: op.children).exists(p => WholeStageCodegenExec.isTooManyFields(op.conf, p.schema))
    case _ => false
  }

  /**
   * Whether Spark's generated code lets a column pass through `op` before it is computed, and
   * computes it only where it is first used (see `CodegenSupport.consume`). A shuffled join does
   * not, because it reads complete rows from both of its inputs.
   */
  def defersColumns(op: SparkPlan): Boolean = op match {
    case _: ShuffledJoin => false
    case _: UnionExec => Unions.mayBeGenerated(op)
    case _ => op.children.nonEmpty && generates(op)
  }

  private def isEnabled(conf: SQLConf): Boolean =
    conf.wholeStageEnabled && conf.getConf(SQLConf.CODEGEN_FACTORY_MODE).toString != "NO_CODEGEN"
}
