package org.apache.spark.sql.execution.python.accel

import java.io.{DataOutputStream, OutputStream}

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter

import org.apache.spark.TaskContext
import org.apache.spark.api.python.BasePythonRunner
import org.apache.spark.sql.accel.exec.python.ArrowBatches
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.python.BasicPythonArrowInput
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Runs Spark 4's runner, which asks for one batch at a time, on batches that Accel makes. */
private[sql] object Workers {
  def whyNot(conf: SQLConf): Option[String] = None

  def maxBatchBytes(conf: SQLConf): Long =
    if (conf.arrowMaxBytesPerBatch == Int.MaxValue) Long.MaxValue else conf.arrowMaxBytesPerBatch

  def run(call: Call, input: ArrowBatches, context: TaskContext): Iterator[ColumnarBatch] = {
    val arguments = call.arguments.map {
      _.map { case (offset, keyword) => ArgumentMetadata(offset, keyword) }.toArray
    }
    val runner = if (call.isScalar) Runners.scalar(call, arguments.toArray) else Runners.table(call)
    runner.feed(call, input)
    runner.compute(Iterator.empty, context.partitionId(), context)
  }
}

/** Makes a runner send Accel's batches in place of rows. */
private trait BatchInput extends BasicPythonArrowInput {
  self: BasePythonRunner[Iterator[InternalRow], _] =>

  private var writeNext: DataOutputStream => Boolean = _

  def feed(call: Call, input: ArrowBatches): Unit = {
    def writeBatch(out: DataOutputStream) = call.metrics("pythonDataSent").add(input.writeNext(out))
    if (call.isGrouped && Protocol.StreamsGroups) {
      // The runner starts one stream for all the input, unless it already has a writer.
      writer = new ArrowStreamWriter(root, null, OutputStream.nullOutputStream)
      writeNext = groupWriter(input, writeBatch)
    } else writeNext = out => input.hasNext && { writeBatch(out); true }
  }

  /** Each group is a stream of its own, after the number 1. The number 0 follows the last group. */
  private def groupWriter(input: ArrowBatches, writeBatch: DataOutputStream => Unit) = {
    var group: ArrowStreamWriter = null
    (out: DataOutputStream) => {
      val hasNext = input.hasNext
      if (!input.isInGroup) out.writeInt(if (hasNext) 1 else 0)
      if (hasNext) {
        if (!input.isInGroup) {
          group = new ArrowStreamWriter(root, null, out)
          group.start()
        }
        writeBatch(out)
        if (!input.isInGroup) group.end()
      }
      hasNext
    }
  }

  /** At the end of the input, Spark's own method ends the stream and frees its memory. */
  override protected def writeNextBatchToArrowStream(
      root: VectorSchemaRoot,
      writer: ArrowStreamWriter,
      out: DataOutputStream,
      empty: Iterator[Iterator[InternalRow]]): Boolean =
    writeNext(out) || super.writeNextBatchToArrowStream(root, writer, out, empty)
}
