package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.SparkPlan

/** The nodes that a streaming query looks for in its plan, in Spark 3.5. */
private[accel] object StreamNodes {

  /** Spark 3.5 finds a source's scan by its position among the plan's leaves. */
  trait NamesItsSource extends SparkPlan {
    def original: SparkPlan
  }

  /** A watermark node with the same fields as `op`. */
  abstract class WatermarkNode(op: Streaming.EventTimeWatermarkExec)
      extends Streaming.EventTimeWatermarkExec(op.eventTime, op.delay, op.child)
}
