package org.apache.spark.sql.accel.boundary.arrow

import java.nio.ByteBuffer

import io.accel.proto.Column

import org.apache.spark.sql.accel.boundary.{Layout, MappedRegion}
import org.apache.spark.sql.types._

/** Builds one Arrow column from runs of rows in shared memory. */
private final class ColumnBuilder(dataType: DataType) {
  private val width = Layout.width(dataType)
  private val hasOffsets = Layout.hasOffsets(dataType)
  private val hasBytes = hasOffsets && Layout.children(dataType).isEmpty
  private val arrowWidth = if (dataType.isInstanceOf[DecimalType]) 16 else width

  /** It stays empty until a row is null, which Arrow allows. */
  private val validity = new GrowingBuffer
  private val values = new GrowingBuffer
  private val bytes = new GrowingBuffer

  val children: Seq[ColumnBuilder] = Layout.children(dataType).map(new ColumnBuilder(_))
  val isMap: Boolean = dataType.isInstanceOf[MapType]
  var rows = 0
  var nulls = 0

  /** This column's own buffers, in Arrow's order. */
  val buffers: Seq[GrowingBuffer] = dataType match {
    case NullType => Nil
    case _: StructType => Seq(validity)
    case _ => if (hasBytes) Seq(validity, values, bytes) else Seq(validity, values)
  }

  clear()

  def clear(): Unit = {
    rows = 0
    nulls = 0
    buffers.foreach(_.clear())
    children.foreach(_.clear())
    if (hasOffsets) values.extend(Layout.OffsetBytes).putInt(0)
  }

  def append(region: MappedRegion, column: Column, start: Int, count: Int): Unit = if (count > 0) {
    def source = region.view(column.getValues + start.toLong * width, count.toLong * width)
    dataType match {
      case NullType => nulls += count
      case BooleanType => appendBits(source, count)
      case _: StructType => appendChildren(region, column, start, count)
      case _ if hasOffsets => appendVariable(region, column, start, count)
      case _ if width < arrowWidth => appendWidened(source, count)
      case _ => values.extend(count.toLong * width).put(source)
    }
    if (nulls > 0 && buffers.nonEmpty) validity.extendToBits(rows + count, -1)
    if (column.hasNulls && buffers.nonEmpty) markNulls(region.view(column.getNulls + start, count))
    rows += count
  }

  /**
   * The size that the column would have with these rows added, as Arrow's `getBufferSizeFor` counts
   * it. Spark ends a batch by that size.
   */
  def sizeWith(region: MappedRegion, column: Column, start: Int, count: Int): Long = {
    val total = rows.toLong + count
    val bitmap = (total + 7) / 8
    def ofChildren(first: Int, elements: Int) = children.indices
      .map(i => children(i).sizeWith(region, column.getChildren(i), first, elements))
      .sum
    dataType match {
      case _ if total == 0 || dataType == NullType => 0
      case BooleanType => 2 * bitmap
      case _: StructType => bitmap + ofChildren(start, count)
      case _ if hasOffsets =>
        val offsets = offsetsOf(region, column, start, count)
        val first = offsets.getInt(0)
        val added = offsets.getInt(count * Layout.OffsetBytes) - first
        val contents = if (hasBytes) bytes.size.toLong + added else ofChildren(first, added)
        val entries = if (isMap) (children.head.rows + added + 7L) / 8 else 0
        bitmap + (total + 1) * Layout.OffsetBytes + contents + entries
      case _ => bitmap + total * arrowWidth
    }
  }

  private def offsetsOf(region: MappedRegion, column: Column, start: Int, count: Int) =
    region.view(
      column.getValues + start.toLong * Layout.OffsetBytes,
      (count + 1L) * Layout.OffsetBytes)

  private def appendChildren(region: MappedRegion, column: Column, start: Int, count: Int): Unit =
    for (i <- children.indices) children(i).append(region, column.getChildren(i), start, count)

  private def appendVariable(region: MappedRegion, column: Column, start: Int, count: Int): Unit = {
    val offsets = offsetsOf(region, column, start, count)
    val first = offsets.getInt()
    val added = offsets.getInt(count * Layout.OffsetBytes) - first
    val shift = (if (hasBytes) bytes.size else children.head.rows) - first
    val out = values.extend(count.toLong * Layout.OffsetBytes)
    while (out.hasRemaining) out.putInt(offsets.getInt() + shift)
    if (hasBytes) bytes.extend(added.toLong).put(region.view(column.getBytes + first, added.toLong))
    else appendChildren(region, column, first, added)
  }

  private def appendWidened(source: ByteBuffer, count: Int): Unit = {
    val out = values.extend(16L * count)
    while (source.hasRemaining) {
      val unscaled = source.getLong()
      out.putLong(unscaled).putLong(unscaled >> 63)
    }
  }

  private def appendBits(source: ByteBuffer, count: Int): Unit = {
    values.extendToBits(rows + count, 0)
    var i = 0
    while (i < count) {
      if (source.get(i) != 0) values.flipBit(rows + i)
      i += 1
    }
  }

  /**
   * Marks the flagged rows, which have just been added, as null. It also zeroes their values, since
   * the engine may have left the value of some other row there.
   */
  private def markNulls(flags: ByteBuffer): Unit = {
    var i = 0
    while (i < flags.limit()) {
      if (flags.get(i) != 0) {
        if (nulls == 0) validity.extendToBits(rows + flags.limit(), -1)
        nulls += 1
        validity.flipBit(rows + i)
        if (dataType != BooleanType) {
          values.contents.put((rows + i) * arrowWidth, ColumnBuilder.Zeros, 0, arrowWidth)
        }
      }
      i += 1
    }
  }
}

private object ColumnBuilder {
  private val Zeros = new Array[Byte](16)
}
