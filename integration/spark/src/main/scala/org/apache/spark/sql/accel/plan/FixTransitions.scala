package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.exec.{
  AccelAdapterExec,
  AccelCacheScanExec,
  AccelExec,
  AccelShuffleExchangeExec,
  NativeBroadcast,
  NativeShuffle,
  ResultToRowsExec,
  StageToRowsExec
}
import org.apache.spark.sql.accel.translate.Unions
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{
  ApplyColumnarRulesAndInsertTransitions,
  ColumnarToRowExec,
  InputAdapter,
  RowToColumnarExec,
  SparkPlan,
  UnionExec
}

/**
 * Corrects the row/column transitions that Spark has inserted around native nodes.
 *
 * A transition from a native node to a Spark operator stays. A native node, however, may read only
 * another native node or an adapter, so any Spark operator below it gets an `AccelAdapterExec`.
 */
private object FixTransitions extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan =
    Guard.step(fixed(plan)).left.map(onSpark(plan, _)).merge

  /** Puts Spark's operators back, with the sorts and the transitions that they need. */
  private def onSpark(plan: SparkPlan, reason: String): SparkPlan = {
    val restored = RowOrder.withSorts(DynamicPruning.unprepared(plan))
    val transitions = ApplyColumnarRulesAndInsertTransitions(Nil, outputsColumnar = false)
    transitions(Fallbacks.markAllFallback(restored, reason)).transformUp {
      case ColumnarToRowExec(child) if readsNativeStage(child) => new StageToRowsExec(child)
    }
  }

  private def fixed(plan: SparkPlan): SparkPlan = plan match {
    // Adaptive execution requires the root of a query stage to be its exchange.
    case ColumnarToRowExec(exchange: AccelShuffleExchangeExec) => correct(exchange)
    case ColumnarToRowExec(result) if isNative(result) => new ResultToRowsExec(correct(result))
    case _ => if (plan.exists(isNative)) correct(plan) else plan
  }

  private def isNative(node: SparkPlan): Boolean = node match {
    case _: AccelExec | NativeShuffle(_) | NativeBroadcast(_) => true
    case _ => false
  }

  private def readsNativeStage(node: SparkPlan): Boolean = node match {
    case _: AccelExec => false
    case InputAdapter(child) => readsNativeStage(child)
    case _ => node.exists(isNative)
  }

  private def correct(node: SparkPlan): SparkPlan = node match {
    case AccelCacheScanExec(RowToColumnarExec(scan)) => node.withNewChildren(Seq(scan))
    case _: AccelCacheScanExec => node
    case native: AccelExec => native.mapChildren(nativeInput)
    case ColumnarToRowExec(union) if needsRows(union) => byRows(union)
    case ColumnarToRowExec(child) if readsNativeStage(child) => new StageToRowsExec(correct(child))
    case _ => node.mapChildren(correct)
  }

  private def nativeInput(child: SparkPlan): SparkPlan = child match {
    case _: RowToColumnarExec | _: ColumnarToRowExec => nativeInput(child.children.head)
    case _: AccelAdapterExec => child
    case _ if isNative(child) => correct(child)
    case _ => AccelAdapterExec(if (needsRows(child)) byRows(child) else correct(child))
  }

  /**
   * Whether `node` is a columnar union that would break its promised partitioning. Spark's
   * `UnionExec` may claim to keep its children's partitioning, but merges their partitions only
   * when it runs on rows. On batches it concatenates them, so such a union must be given rows. So
   * must a union that plain Spark may put in generated code, which takes only rows.
   */
  private def needsRows(node: SparkPlan): Boolean = node match {
    case union: UnionExec if union.supportsColumnar =>
      !Unions.concatenates(union) || Unions.mayBeGenerated(union) ||
      union.children.exists(needsRows)
    case _ => false
  }

  private def byRows(union: SparkPlan): SparkPlan =
    union.mapChildren(child => correct(ColumnarToRowExec(child)))
}
