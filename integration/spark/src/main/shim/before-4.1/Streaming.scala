package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.streaming

/** The classes of Structured Streaming, which Spark 4.1 moved to other packages. */
private[accel] object Streaming {
  type IncrementalExecution = streaming.IncrementalExecution
  type StatefulOperator = streaming.StatefulOperator
  type EventTimeWatermarkExec = streaming.EventTimeWatermarkExec
  type EventTimeStats = streaming.EventTimeStats
  type EventTimeStatsAccum = streaming.EventTimeStatsAccum
}
