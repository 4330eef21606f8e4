package org.apache.spark.sql.execution.python.accel

import org.apache.spark.sql.execution.python.{ArrowPythonRunner, ArrowPythonWithNamedArgumentRunner}
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata

/** Makes the runners of Spark 4.0, for workers without a profiler. */
private object Runners {
  def scalar(call: Call, arguments: Array[Array[ArgumentMetadata]])
      : ArrowPythonWithNamedArgumentRunner with BatchInput =
    new ArrowPythonWithNamedArgumentRunner(
      call.functions,
      call.evalType,
      arguments,
      call.schema,
      call.timeZone,
      false,
      call.workerSettings,
      call.metrics,
      call.artifacts,
      None) with BatchInput

  def table(call: Call): ArrowPythonRunner with BatchInput =
    new ArrowPythonRunner(
      call.functions,
      call.evalType,
      call.offsets,
      call.schema,
      call.timeZone,
      false,
      call.workerSettings,
      call.metrics,
      call.artifacts,
      None) with BatchInput
}
