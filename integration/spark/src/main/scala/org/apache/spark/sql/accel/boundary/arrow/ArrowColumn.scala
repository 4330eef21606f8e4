package org.apache.spark.sql.accel.boundary.arrow

import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.Column
import org.apache.arrow.memory.ArrowBuf
import org.apache.arrow.vector.{BaseLargeVariableWidthVector, FieldVector}

import org.apache.spark.SparkException
import org.apache.spark.sql.accel.boundary.{Layout, MappedRegion}
import org.apache.spark.sql.types._

/**
 * A column in Arrow's layout, runs of whose rows can be copied into shared memory. Its buffers may
 * come from a user's function, so every read of them is checked.
 *
 * @param validity None if no row is null
 * @param values the values, or the offsets of strings, lists or maps
 * @param hasLongOffsets whether offsets take 64 bits, as in Arrow's large strings
 */
private[accel] final class ArrowColumn private (
    dataType: DataType,
    validity: Option[ByteBuffer],
    values: ByteBuffer,
    bytes: ByteBuffer,
    children: Seq[ArrowColumn],
    hasLongOffsets: Boolean) {
  import ArrowColumn._

  private val width = Layout.width(dataType)
  private val hasOffsets = Layout.hasOffsets(dataType)

  /** At least the bytes that `copy` takes for these rows. */
  private[arrow] def size(start: Int, count: Int): Long = {
    val (first, elements) = contents(start, count)
    val own =
      if (hasOffsets) Layout.aligned((count + 1L) * Layout.OffsetBytes)
      else Layout.aligned(count.toLong * width)
    val text = if (hasOffsets && children.isEmpty) Layout.aligned(elements.toLong) else 0
    Layout.aligned(count.toLong) + own + text + children.map(_.size(first, elements)).sum
  }

  /**
   * Copies rows to `space`, and describes them in `column`.
   *
   * @param inherited the null flags of the struct that this is a field of. Unlike Arrow, the engine
   *   requires the fields of a null struct to be null.
   */
  private[arrow] def copy(
      start: Int,
      count: Int,
      space: Space,
      column: Column.Builder,
      inherited: Option[ByteBuffer] = None): Unit = {
    val flags = Option.when(validity.isDefined || inherited.isDefined && dataType != NullType) {
      column.setNulls(space.next)
      val out = space.take(count.toLong)
      validity.fold[Unit](out.put(0, inherited.get, 0, count))(unpack(_, start, out, invert = 1))
      if (validity.isDefined) inherited.foreach(addNulls(_, out))
      out
    }
    val (first, elements) = contents(start, count)
    column.setValues(space.next)
    if (hasOffsets) copyOffsets(start, count, first, space.take((count + 1L) * Layout.OffsetBytes))
    else if (width > 0) copyValues(start, space.take(count.toLong * width))
    if (hasOffsets && children.isEmpty) {
      column.setBytes(space.next)
      space.take(elements.toLong).put(0, bytes, first, elements)
    }
    for (child <- children) {
      child.copy(
        first,
        elements,
        space,
        column.addChildrenBuilder(),
        flags.filter(_ => !hasOffsets))
    }
  }

  /** The first of the bytes or the children's rows that these rows hold, and their number. */
  private def contents(start: Int, count: Int): (Int, Int) =
    if (!hasOffsets) (start, count)
    else if (count == 0) (0, 0)
    else (offset(start), offset(start + count) - offset(start))

  private def offset(row: Int): Int =
    if (hasLongOffsets) Math.toIntExact(values.getLong(8 * row)) else values.getInt(4 * row)

  private def copyOffsets(start: Int, count: Int, first: Int, out: ByteBuffer): Unit = {
    out.putInt(0)
    var previous = first
    var i = 1
    while (i <= count) {
      val end = offset(start + i)
      if (end < previous) throw new SparkException("An Arrow column has offsets that decrease.")
      out.putInt(end - first)
      previous = end
      i += 1
    }
  }

  private def copyValues(start: Int, out: ByteBuffer): Unit = dataType match {
    case BooleanType => unpack(values, start, out, invert = 0)
    case _: DecimalType if width == 8 =>
      var at = 16 * start
      while (out.hasRemaining) {
        out.putLong(values.getLong(at))
        at += 16
      }
    case _ => out.put(0, values, start * width, out.limit())
  }
}

private[accel] object ArrowColumn {
  private val Empty = ByteBuffer.allocate(0)

  /** A view of `vector`, which has the type `dataType`. It is valid as long as the vector is. */
  def of(vector: FieldVector, dataType: DataType): ArrowColumn = {
    def view(buffer: ArrowBuf) =
      buffer.nioBuffer(0, buffer.capacity.min(Int.MaxValue).toInt).slice().order(LITTLE_ENDIAN)
    val hasBytes = Layout.hasOffsets(dataType) && Layout.children(dataType).isEmpty
    val values =
      if (Layout.hasOffsets(dataType)) view(vector.getOffsetBuffer)
      else if (Layout.width(dataType) > 0) view(vector.getDataBuffer)
      else Empty
    new ArrowColumn(
      dataType,
      Option.when(dataType != NullType && vector.getNullCount > 0)(view(vector.getValidityBuffer)),
      values,
      if (hasBytes) view(vector.getDataBuffer) else Empty,
      childrenOf(vector, dataType).lazyZip(Layout.children(dataType)).map(of),
      vector.isInstanceOf[BaseLargeVariableWidthVector]
    )
  }

  /** The column whose buffers come next, in the order of `BatchBuilder.buffers`. */
  private[arrow] def read(dataType: DataType, buffers: Iterator[ByteBuffer]): ArrowColumn = {
    def nextIf(present: Boolean) = if (present) buffers.next().order(LITTLE_ENDIAN) else Empty
    val children = Layout.children(dataType)
    val validity = Some(nextIf(dataType != NullType)).filter(_.hasRemaining)
    val values = nextIf(Layout.hasOffsets(dataType) || Layout.width(dataType) > 0)
    val bytes = nextIf(Layout.hasOffsets(dataType) && children.isEmpty)
    new ArrowColumn(dataType, validity, values, bytes, children.map(read(_, buffers)), false)
  }

  /** A list's elements, a map's keys and values, or a struct's fields. */
  def childrenOf(vector: FieldVector, dataType: DataType): Seq[FieldVector] = {
    val holder = if (dataType.isInstanceOf[MapType]) vector.getChildrenFromFields.get(0) else vector
    holder.getChildrenFromFields.asScala.toSeq
  }

  /** Fills `out` with a byte for each bit from the bit `start` on, flipped if `invert` is 1. */
  private def unpack(bits: ByteBuffer, start: Int, out: ByteBuffer, invert: Int): Unit = {
    var i = 0
    while (i < out.limit()) {
      val bit = start + i
      out.put(i, (bits.get(bit >>> 3) >> (bit & 7) & 1 ^ invert).toByte)
      i += 1
    }
  }

  private def addNulls(from: ByteBuffer, to: ByteBuffer): Unit =
    for (i <- 0 until to.limit()) to.put(i, (to.get(i) | from.get(i)).toByte)
}

/** Hands out the memory of a region from the offset `next` on. */
private final class Space(region: MappedRegion, var next: Long) {
  def take(bytes: Long): ByteBuffer = {
    val taken = region.view(next, bytes)
    next += Layout.aligned(bytes)
    taken
  }
}
