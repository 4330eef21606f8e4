package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.streaming.operators.stateful
import org.apache.spark.sql.execution.streaming.runtime

/** The classes of Structured Streaming, which Spark 4.1 moved to other packages. */
private[accel] object Streaming {
  type IncrementalExecution = runtime.IncrementalExecution
  type StatefulOperator = stateful.StatefulOperator
  type EventTimeWatermarkExec = stateful.EventTimeWatermarkExec
  type EventTimeStats = stateful.EventTimeStats
  type EventTimeStatsAccum = stateful.EventTimeStatsAccum
}
