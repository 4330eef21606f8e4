package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.Redaction
import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelCacheScanExec, AccelExec, CacheScan}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive._
import org.apache.spark.sql.execution.command.{DataWritingCommandExec, ExecutedCommandExec}
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec

/**
 * Whether one operator is native, and why not.
 *
 * @param reason why Spark runs the operator, or None if it is native
 * @param supported whether the engine could run the operator, so that it falls back only for cost
 * @param hostCalls for a native operator, the reason for each expression that Spark evaluates
 */
private[accel] final case class Decision(
    operator: String,
    reason: Option[String],
    supported: Boolean,
    hostCalls: Seq[String]) {
  def native: Boolean = reason.isEmpty

  /** A sentence for each thing that is left to Spark. */
  def fallbacks: Seq[String] =
    reason.map(why => s"Spark runs $operator: $why").toSeq ++
      hostCalls.map(why => s"Spark evaluates part of $operator: $why")

  /**
   * Like the method `fallbacks`, but empty for an operator that the engine supports, and that stays
   * on Spark only because running it natively would not pay.
   */
  def causes: Seq[String] = if (native || !supported) fallbacks else Nil
}

/**
 * Records and reads why Spark runs an operator or evaluates an expression. Each reason is redacted,
 * and then stored as a tag on the plan's node.
 */
object Fallbacks {
  private val Reason = TreeNodeTag[String]("accel.fallback")
  private val Supported = TreeNodeTag[Boolean]("accel.supported")
  private val HostCalls = TreeNodeTag[Seq[String]]("accel.hostCalls")

  /** Why Spark runs this operator. */
  def reason(node: SparkPlan): Option[String] = node.getTagValue(Reason)

  /** The reason for each expression of this native node that Spark evaluates. */
  def hostCalls(node: SparkPlan): Seq[String] = node.getTagValue(HostCalls).getOrElse(Nil)

  /**
   * Whether `node` is native and why not, or None if it is not an operator or has not been planned
   * yet.
   */
  private[accel] def decision(node: SparkPlan): Option[Decision] = node match {
    case AccelCacheScanExec(CacheScan(scan)) =>
      Some(Decision(name(scan), None, supported = true, Nil))
    case native: AccelExec =>
      Some(Decision(name(native.original), None, supported = true, hostCalls(node)))
    case _ =>
      val supported = node.getTagValue(Supported).contains(true)
      reason(node).filter(_ => isOperator(node)).map { why =>
        Decision(name(node), Some(why), supported, Nil)
      }
  }

  /** The name of an operator, which for a scan includes its table's. */
  private[accel] def name(node: SparkPlan): String = Redaction.parts(node.conf, node.nodeName.trim)

  /** Whether `node` works on rows, unlike a wrapper, a transition or a command. */
  private[accel] def isOperator(node: SparkPlan): Boolean = node match {
    case _: AdaptiveSparkPlanExec | _: BaseSubqueryExec => false
    case _: WholeStageCodegenExec | _: InputAdapter => false
    case _: ColumnarToRowTransition | _: RowToColumnarTransition | _: AccelAdapterExec => false
    case _: ExecutedCommandExec | _: DataWritingCommandExec | _: V2CommandExec => false
    case _: CommandResultExec => false
    case _ => !isStageOutput(node)
  }

  /**
   * Whether `node` only reads the output of another stage, and so is not an operator to replace.
   */
  private[plan] def isStageOutput(node: SparkPlan): Boolean = node match {
    case _: QueryStageExec | _: AQEShuffleReadExec | _: ReusedExchangeExec | _: PlannedRows => true
    case _ => false
  }

  private[plan] def markFallback(
      node: SparkPlan,
      reason: String,
      supported: Boolean = false): SparkPlan = {
    node match {
      case cache: TableCacheQueryStageExec => markFallback(cache.plan, reason, supported)
      case _ if isStageOutput(node) =>
      case _ =>
        node.setTagValue(Reason, Redaction.text(node.conf, reason))
        node.setTagValue(Supported, supported)
    }
    node
  }

  private[plan] def markAllFallback(plan: SparkPlan, reason: String): SparkPlan = {
    plan.foreach(markFallback(_, reason))
    plan
  }

  private[plan] def markNative(node: SparkPlan, hostCalls: Seq[String]): SparkPlan = {
    node.unsetTagValue(Reason)
    node.setTagValue(HostCalls, hostCalls.map(Redaction.text(node.conf, _)))
    node
  }
}
