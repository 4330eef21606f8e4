package org.apache.spark.sql.accel.exec.fragment

import java.io.{ByteArrayInputStream, InputStream}

import scala.jdk.CollectionConverters._

import io.accel.proto.{Input => InputProto}

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.Source
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.frame.FrameReader
import org.apache.spark.sql.accel.runtime.ScanSplit
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Where a leaf of a fragment gets its data. The driver makes it, and sends it with the tasks. */
private[exec] trait Input extends Serializable {

  /** The RDD that supplies partitions, preferred locations and lineage. A broadcast has none. */
  def rdd: Option[RDD[_]]

  /** What one task reads. If this input has an `rdd`, then `split` is a partition of it. */
  def forTask(split: Partition, context: TaskContext): TaskInput
}

/**
 * What one leaf of a fragment reads in one task. Each kind of leaf sets only some of the fields.
 *
 * @param input what the sidecar can read by itself, such as file splits or local shuffle blocks
 * @param adapter opens the rows or batches of a Spark operator
 * @param frames opens a broadcast or remote shuffle blocks, as block ids and their bytes
 * @param splits lets a scan call on its source's file system and reader
 * @param fetchFailure builds the exception for a block id that cannot be read, with a message
 * @param totals functions that add to Spark's task metrics, by the sidecar's name for the metric
 */
private[exec] final case class TaskInput(
    input: Option[InputProto] = None,
    adapter: Option[() => Source] = None,
    frames: Option[() => Iterator[(Long, InputStream)]] = None,
    splits: Option[IndexedSeq[ScanSplit]] = None,
    fetchFailure: Option[(Long, String) => Throwable] = None,
    totals: Map[String, Long => Unit] = Map.empty)

/** The column types of a Spark operator's output, and whether it comes as batches or as rows. */
private[accel] final case class Columns(types: Seq[DataType], columnar: Boolean) {
  def source(data: Iterator[Any]): Source =
    if (columnar) Source.Batches(types, data.asInstanceOf[Iterator[ColumnarBatch]])
    else Source.Rows(types, data.asInstanceOf[Iterator[InternalRow]])
}

private[accel] object Columns {
  def of(plan: SparkPlan): Columns = Columns(plan.output.map(_.dataType), plan.supportsColumnar)
}

/** An input that reads the output of a Spark operator. */
private[exec] final class AdapterInput(data: RDD[_], columns: Columns) extends Input {
  override def rdd: Option[RDD[_]] = Some(data)

  override def forTask(split: Partition, context: TaskContext): TaskInput =
    TaskInput(adapter = Some(() => columns.source(data.iterator(split, context))))
}

private[exec] object AdapterInput {
  def apply(plan: SparkPlan): AdapterInput =
    new AdapterInput(
      if (plan.supportsColumnar) plan.executeColumnar() else plan.execute(),
      Columns.of(plan))
}

/**
 * The frames of a native broadcast. An executor fetches them only if its sidecar has not already
 * built a hash table from them.
 */
private[exec] final class BroadcastInput(frames: Broadcast[Array[Array[Byte]]], bytes: Long)
    extends Input {
  override def rdd: Option[RDD[_]] = None

  override def forTask(split: Partition, context: TaskContext): TaskInput = TaskInput(
    input = Some(InputProto.newBuilder().setBroadcastId(frames.id).setTotalBytes(bytes).build()),
    frames = Some(() => frames.value.iterator.map(run => 0L -> new ByteArrayInputStream(run)))
  )

  /** The rows, decoded in this JVM. Each row is valid only until the next one is read. */
  def rows(types: Seq[DataType]): Iterator[InternalRow] = frames.value.iterator.flatMap { run =>
    val in = new ByteArrayInputStream(run)
    val batches = Iterator.continually(FrameReader.read(in, types)).takeWhile(_.isDefined)
    batches.flatMap(_.get.rowIterator().asScala)
  }
}

/**
 * The input of a `range()` or of an empty relation. It supplies only the partitions, of which an
 * empty relation has none. The engine generates the rows from the partition's index.
 */
private final class RangeInput(slices: RDD[_]) extends Input {
  override def rdd: Option[RDD[_]] = Some(slices)

  override def forTask(split: Partition, context: TaskContext): TaskInput = {
    val totals = context.taskMetrics().inputMetrics
    TaskInput(totals = Map(NativeMetrics.Rows.sidecarName -> totals.incRecordsRead))
  }
}
