package org.apache.spark.sql.execution.python.accel

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.exec.python.ArrowBatches
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.python.ArrowPythonRunner
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Runs Spark 3.5's runner, whose own thread writes all the input, on batches that Accel makes. */
private[sql] object Workers {
  def whyNot(conf: SQLConf): Option[String] =
    if (conf.arrowMaxRecordsPerBatch > 0) None
    else Some("Arrow batches with no limit of rows are not supported on Spark 3.5")

  def maxBatchBytes(conf: SQLConf): Long = Long.MaxValue

  def run(call: Call, input: ArrowBatches, context: TaskContext): Iterator[ColumnarBatch] = {
    val runner = new ArrowPythonRunner(
      call.functions.map(_._1),
      call.evalType,
      call.offsets,
      call.schema,
      call.timeZone,
      false,
      call.workerSettings,
      call.metrics,
      call.artifacts) {
      override protected def writeIteratorToArrowStream(
          root: VectorSchemaRoot,
          writer: ArrowStreamWriter,
          out: DataOutputStream,
          ignored: Iterator[Iterator[InternalRow]]): Unit =
        while (!context.isCompleted() && !context.isInterrupted() && input.hasNext) {
          call.metrics("pythonDataSent").add(input.writeNext(out))
        }
    }
    runner.compute(Iterator.empty, context.partitionId(), context)
  }
}
