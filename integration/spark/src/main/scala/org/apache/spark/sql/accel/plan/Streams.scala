package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.shim.Streaming.StatefulOperator
import org.apache.spark.sql.execution.SparkPlan

/**
 * Decides which parts of a streaming query may be native.
 *
 * Spark plans each micro-batch as a query of its own, and Accel plans that like any other. Offsets,
 * commits and state are left to Spark, so a checkpoint does not show whether Accel was on. A native
 * shuffle sends each key to the same partition as Spark's, and so to the same state store.
 * {{{
 * HashAggregate                      Spark runs the whole stage that has the state
 * +- StateStoreSave
 *    +- ...
 *       +- AccelExchange             the stage below it is native
 *          +- AccelHashAggregate
 *             +- AccelEventTimeWatermark
 *                +- AccelScan
 * }}}
 */
private[accel] object Streams {

  /** The scans whose tasks run for as long as the query does, and deliver each row at once. */
  private val Continuous = Set("ContinuousScanExec", "RealTimeStreamScanExec")

  /** Whether the rows of `op` come from a stream. */
  def isStreaming(op: SparkPlan): Boolean = op.logicalLink.exists(_.isStreaming)

  private[plan] def queryFallbackReason(plan: SparkPlan): Option[String] =
    plan.find(node => Continuous(node.getClass.getSimpleName)).map { _ =>
      "Accel runs streaming queries only in micro-batches, not in continuous or real-time mode"
    }

  /**
   * The aggregates around a stateful operator must yield each group once and in Spark's layout, and
   * its input must be read to the end. So its stage is not shared with native operators.
   */
  private[plan] def stageFallbackReason(stage: SparkPlan): Option[String] =
    stage.find(_.isInstanceOf[StatefulOperator]).map { op =>
      s"its stage keeps the state of a stream, in ${op.nodeName}"
    }
}
