package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.connector.read.streaming.SparkDataStream
import org.apache.spark.sql.execution.{SparkPlan, StreamSourceAwareSparkPlan}

/** The nodes that a streaming query looks for in its plan, since Spark 4.0. */
private[accel] object StreamNodes {

  /** A node in place of `original`. If that scans a source, its rows count as the source's. */
  trait NamesItsSource extends StreamSourceAwareSparkPlan {
    def original: SparkPlan

    override def getStream: Option[SparkDataStream] = original match {
      case scan: StreamSourceAwareSparkPlan => scan.getStream
      case _ => None
    }
  }

  /** A watermark node with the same fields as `op`. */
  abstract class WatermarkNode(op: Streaming.EventTimeWatermarkExec)
      extends Streaming.EventTimeWatermarkExec(op.nodeId, op.eventTime, op.delay, op.child)
}
