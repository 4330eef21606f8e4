package org.apache.spark.sql.accel.boundary.arrow

import java.io.{ByteArrayOutputStream, OutputStream}
import java.nio.channels.Channels

import com.google.flatbuffers.FlatBufferBuilder
import org.apache.arrow.flatbuf.{Buffer, FieldNode, MessageHeader, RecordBatch}
import org.apache.arrow.vector.ipc.WriteChannel
import org.apache.arrow.vector.ipc.message.{IpcOption, MessageSerializer}

import org.apache.spark.sql.accel.boundary.{Layout, RegionVector}
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Builds Arrow record batches from some columns of a fragment's output.
 *
 * @param columns the position of each column in the fragment's batches, and its type
 * @param inStruct whether the record batch has one column, a struct of those
 */
private[accel] final class BatchBuilder(columns: Seq[(Int, DataType)], inStruct: Boolean = false) {
  import BatchBuilder._

  private val positions = columns.map(_._1).toArray
  private val builders = columns.map(column => new ColumnBuilder(column._2)).toArray

  var rows = 0

  def clear(): Unit = {
    rows = 0
    builders.foreach(_.clear())
  }

  def append(batch: ColumnarBatch, start: Int, count: Int): Unit = {
    for (i <- builders.indices) {
      val source = vector(batch, i)
      builders(i).append(source.region, source.column, start, count)
    }
    rows += count
  }

  /** The size, as Spark's `ArrowWriter` counts it, that the batch would have with these rows. */
  def sizeWith(batch: ColumnarBatch, start: Int, count: Int): Long =
    builders.indices.foldLeft(if (inStruct) (rows + count + 7L) / 8 else 0) { (size, i) =>
      val source = vector(batch, i)
      size + builders(i).sizeWith(source.region, source.column, start, count)
    }

  /** Writes the batch as one message of Arrow's stream format, and returns its size. */
  def writeTo(out: OutputStream): Long = {
    val all = nodes
    val start = header(all)
    out.write(start)
    all.foreach(_.buffers.foreach(_.writePadded(out)))
    start.length + bodySize(all)
  }

  /** That message, between two other pieces of a stream. */
  def message(before: Array[Byte], after: Array[Byte]): Array[Byte] = {
    val all = nodes
    val start = before ++ header(all)
    val out = new ExactStream(Math.toIntExact(start.length + bodySize(all) + after.length))
    out.write(start)
    all.foreach(_.buffers.foreach(_.writePadded(out)))
    out.write(after)
    out.bytes
  }

  /** The buffers of the columns, each column's before those of its children. */
  private[arrow] def buffers: Seq[GrowingBuffer] = {
    def of(column: ColumnBuilder): Seq[GrowingBuffer] =
      column.buffers ++ column.children.flatMap(of)
    builders.toSeq.flatMap(of)
  }

  private def nodes: Seq[Node] = {
    def struct(rows: Int) = Seq(Node(rows, 0, Seq(new GrowingBuffer)))
    def of(column: ColumnBuilder): Seq[Node] = {
      val entries = if (column.isMap) struct(column.children.head.rows) else Nil
      Node(column.rows, column.nulls, column.buffers) +: (entries ++ column.children.flatMap(of))
    }
    (if (inStruct) struct(rows) else Nil) ++ builders.toSeq.flatMap(of)
  }

  /** The message up to its body. FlatBuffers are built from back to front. */
  private def header(nodes: Seq[Node]): Array[Byte] = {
    val flat = new FlatBufferBuilder
    RecordBatch.startNodesVector(flat, nodes.size)
    nodes.reverse.foreach(node => FieldNode.createFieldNode(flat, node.rows, node.nulls))
    val nodeList = flat.endVector()
    val buffers = nodes.flatMap(_.buffers)
    RecordBatch.startBuffersVector(flat, buffers.size)
    buffers.reverse.foldLeft(bodySize(nodes)) { (end, buffer) =>
      Buffer.createBuffer(flat, end - buffer.paddedSize, buffer.size)
      end - buffer.paddedSize
    }
    val bufferList = flat.endVector()
    RecordBatch.startRecordBatch(flat)
    RecordBatch.addLength(flat, rows)
    RecordBatch.addNodes(flat, nodeList)
    RecordBatch.addBuffers(flat, bufferList)
    val (kind, batch) = (MessageHeader.RecordBatch, RecordBatch.endRecordBatch(flat))
    val message =
      MessageSerializer.serializeMessage(flat, kind, batch, bodySize(nodes), IpcOption.DEFAULT)
    val out = new ByteArrayOutputStream
    val channel = new WriteChannel(Channels.newChannel(out))
    MessageSerializer.writeMessageBuffer(channel, message.remaining, message, IpcOption.DEFAULT)
    out.toByteArray
  }

  private def vector(batch: ColumnarBatch, i: Int) =
    batch.column(positions(i)).asInstanceOf[RegionVector]
}

private[accel] object BatchBuilder {

  /** Whether columns of this type can be converted to Arrow and back. */
  def supports(dataType: DataType): Boolean = dataType match {
    case _: StructType | _: ArrayType | _: MapType => Layout.children(dataType).forall(supports)
    case StringType | BinaryType | NullType => true
    case _ => Layout.width(dataType) > 0
  }

  /** A column, or a child of one, as Arrow's `FieldNode` describes it. */
  private final case class Node(rows: Int, nulls: Int, buffers: Seq[GrowingBuffer])

  private def bodySize(nodes: Seq[Node]): Long =
    nodes.flatMap(_.buffers).map(_.paddedSize.toLong).sum

  /** A stream of a known size, whose bytes need no final copy. */
  private final class ExactStream(size: Int) extends ByteArrayOutputStream(size) {
    def bytes: Array[Byte] = buf
  }
}
