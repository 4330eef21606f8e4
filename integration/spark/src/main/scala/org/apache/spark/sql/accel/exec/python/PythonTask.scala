package org.apache.spark.sql.accel.exec.python

import org.apache.spark.TaskContext
import org.apache.spark.api.python.ChainedPythonFunctions
import org.apache.spark.sql.accel.boundary.Parcel
import org.apache.spark.sql.accel.boundary.arrow.{BatchBuilder, HeldColumns}
import org.apache.spark.sql.accel.exec.python.PythonOperator.{Batches, Grouped, Scalar}
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.ArrowPythonRunner
import org.apache.spark.sql.execution.python.accel.{Call, Protocol, Workers}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructField, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Runs a Python operator on the batches of one task. The driver makes it, with the session's
 * settings, and sends it with the tasks.
 *
 * @param artifacts the id of the session whose files the worker needs
 */
private[exec] final class PythonTask(
    @transient private val op: PythonOperator,
    metrics: Map[String, SQLMetric],
    artifacts: Option[String],
    @transient private val conf: SQLConf)
    extends Serializable {
  private val kind = op.kind
  private val results = op.results
  private val childTypes = op.childOutput.map(_.dataType)
  private val sent = op.sent.map(value => op.positionOf(value) -> value.dataType)

  private val (keys, inStruct) = kind match {
    case Grouped(keys, inStruct) => (keys.map(key => op.positionOf(key) -> key.dataType), inStruct)
    case _ => (Nil, kind == Batches)
  }

  private val limits =
    if (kind.isInstanceOf[Grouped] && !Protocol.StreamsGroups) BatchLimits.Unlimited
    else BatchLimits.of(conf.arrowMaxRecordsPerBatch, Workers.maxBatchBytes(conf))

  private val call = {
    val columns =
      if (kind != Scalar) DataTypeUtils.fromAttributes(op.sent.map(_.asInstanceOf[Attribute]))
      else StructType(op.sent.indices.map(i => StructField(s"_$i", op.sent(i).dataType)))
    Call(
      op.chains.map(chain => ChainedPythonFunctions(chain.map(_.func)) -> chain.last.resultId.id),
      op.evalType,
      op.arguments,
      isScalar = kind == Scalar,
      isGrouped = kind.isInstanceOf[Grouped],
      if (inStruct) new StructType().add("struct", columns) else columns,
      conf.sessionLocalTimeZone,
      ArrowPythonRunner.getPythonRunnerConfMap(conf),
      metrics,
      artifacts
    )
  }

  private val returnTypes: Seq[DataType] =
    if (kind == Scalar) results.map(_.dataType) else op.chains.map(_.last.dataType)

  /** The operator's output for the batches of the fragment below it. */
  def run(input: Iterator[ColumnarBatch]): Iterator[Parcel] = {
    val context = TaskContext.get()
    val reader = new PythonResults(results, context)
    def ask(batches: Iterator[ColumnarBatch], groups: Option[Groups]) = {
      val builder = new BatchBuilder(sent, inStruct)
      Workers.run(call, new ArrowBatches(batches, builder, limits, groups), context)
    }
    def table(batch: ColumnarBatch) =
      reader.read(results.indices.map(batch.column(0).getChild), batch.numRows)
    def checked(batch: ColumnarBatch) = {
      Protocol.checkTypes(call, returnTypes, Seq.tabulate(batch.numCols)(batch.column(_).dataType))
      batch
    }
    val output = kind match {
      case Scalar =>
        val held = new HeldColumns(childTypes, context)
        ask(input.map { batch => held.add(batch); batch }, None).map(checked).flatMap { batch =>
          held.before(reader.read(Seq.tabulate(batch.numCols)(batch.column), batch.numRows))
        }
      case Batches => ask(input, None).map(checked).map(table)
      // Spark starts no worker for a partition without groups.
      case _: Grouped =>
        if (input.hasNext) ask(input, Some(new Groups(keys))).map(table) else Iterator.empty
    }
    output.flatMap(_.pieces)
  }
}
