package org.apache.spark.sql.accel.testing

import scala.reflect.ClassTag

import org.apache.spark.sql.accel.exec.{AccelAdapterExec, AccelCacheScanExec, AccelExec, CacheScan}
import org.apache.spark.sql.accel.plan.Fallbacks
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{
  AdaptiveSparkPlanExec,
  AQEShuffleReadExec,
  QueryStageExec
}
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec

/** The plan of a query that has run, through all its stages and subqueries. */
final class ExecutedPlan(val root: SparkPlan) {

  /** Every node, from the top. What is reused appears only where it is first planned. */
  val nodes: Seq[SparkPlan] = walk(root)

  def all[T <: SparkPlan: ClassTag]: Seq[T] = nodes.collect { case node: T => node }

  /** The native nodes in place of Spark's operators of this class. */
  def native[T <: SparkPlan: ClassTag]: Seq[AccelExec] =
    all[AccelExec].filter(node => implicitly[ClassTag[T]].runtimeClass.isInstance(node.original))

  /** The operators that Spark ran, apart from wrappers and transitions. */
  def onSpark: Seq[SparkPlan] = nodes.filter {
    case _: AccelExec | _: AccelAdapterExec | _: ColumnarToRowExec => false
    case _: AdaptiveSparkPlanExec | _: QueryStageExec | _: AQEShuffleReadExec => false
    case _: BaseSubqueryExec | _: ReusedExchangeExec => false
    case _: WholeStageCodegenExec | _: InputAdapter => false
    case CacheScan(scan) =>
      !all[AccelCacheScanExec].flatMap(n => CacheScan.unapply(n.child)).exists(_ eq scan)
    case _ => true
  }

  def reasons: Seq[String] =
    onSpark.map(node => s"${node.nodeName.trim}: ${Fallbacks.reason(node).getOrElse("no reason")}")

  def hostCalls: Seq[String] = nodes.flatMap(Fallbacks.hostCalls)

  /** Fails unless the sidecar ran every operator and evaluated every expression. */
  def assertNative(): Unit = assertNone(reasons ++ hostCalls)

  /** Like `assertNative`, for a failed query: checks only the stages that had been planned. */
  def assertNativeSoFar(): Unit = assertNone(onSpark.flatMap(Fallbacks.reason) ++ hostCalls)

  private def assertNone(leftToSpark: Seq[String]): Unit =
    if (leftToSpark.nonEmpty || all[AccelExec].isEmpty) {
      throw new AssertionError(s"Not fully native:\n${leftToSpark.mkString("\n")}\n$this")
    }

  override def toString: String = root.treeString

  private def walk(node: SparkPlan): Seq[SparkPlan] = node +: (node match {
    case adaptive: AdaptiveSparkPlanExec => Seq(adaptive.executedPlan)
    case stage: QueryStageExec => Seq(stage.plan)
    case _ => node.children ++ node.subqueries
  }).flatMap(walk)
}
