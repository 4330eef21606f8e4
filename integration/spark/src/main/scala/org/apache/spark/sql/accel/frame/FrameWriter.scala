package org.apache.spark.sql.accel.frame

import java.io.ByteArrayOutputStream
import java.nio.{ByteBuffer, ByteOrder}

import scala.collection.mutable.ArrayBuffer

import org.xerial.snappy.Snappy

import org.apache.spark.sql.accel.frame.Format._
import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Encodes one frame. */
private final class FrameWriter private () {
  import FrameWriter._

  private val out = new ByteArrayOutputStream

  private def write(rows: ArrayBuffer[InternalRow], types: Seq[DataType]): Array[Byte] = {
    out.writeBytes(new Array[Byte](HeaderBytes))
    fields(types, rows)
    val frame = out.toByteArray
    writeHeader(frame, rows.size)
    frame
  }

  private def fields(types: Seq[DataType], structs: ArrayBuffer[InternalRow]): Unit =
    for ((dataType, i) <- types.zipWithIndex) {
      val get = InternalRow.getAccessor(dataType)
      column(dataType, structs.map(struct => if (struct == null) null else get(struct, i)))
    }

  private def elements(dataType: DataType, lists: ArrayBuffer[ArrayData]): Unit = {
    val get = InternalRow.getAccessor(dataType)
    column(dataType, lists.flatMap(list => Iterator.tabulate(list.numElements())(get(list, _))))
  }

  private def column(dataType: DataType, values: ArrayBuffer[Any]): Unit =
    if (values.nonEmpty && dataType != NullType) {
      val present = values.filter(_ != null)
      def presentAs[T] = present.asInstanceOf[ArrayBuffer[T]]
      if (present.size == values.size) out.write(NoNulls)
      else if (present.isEmpty) out.write(OnlyNulls)
      else {
        out.write(SomeNulls)
        pack(longs(values)(value => if (value == null) 1 else 0), base = 0, width = 1)
      }
      dataType match {
        case struct: StructType =>
          fields(struct.map(_.dataType), values.asInstanceOf[ArrayBuffer[InternalRow]])
        case Variants() =>
          val rows = values.map(value => if (value == null) null else Variants.toRow(value))
          fields(Variants.Stored.map(_.dataType), rows)
        case _ if present.isEmpty =>
        case ArrayType(element, _) =>
          lengths(longs(presentAs[ArrayData])(_.numElements()))
          elements(element, presentAs[ArrayData])
        case MapType(key, value, _) =>
          lengths(longs(presentAs[MapData])(_.numElements()))
          elements(key, presentAs[MapData].map(_.keyArray()))
          elements(value, presentAs[MapData].map(_.valueArray()))
        case _: StringType => strings(presentAs[UTF8String].map(_.getBytes))
        case BinaryType => strings(presentAs[Array[Byte]])
        case decimal: DecimalType if isWide(decimal) =>
          val unscaled = presentAs[Decimal].map(_.toJavaBigDecimal.unscaledValue)
          val hasHighWords = unscaled.exists(_.bitLength > 63)
          out.write(if (hasHighWords) 1 else 0)
          integers(longs(unscaled)(_.longValue), is32Bit = false)
          if (hasHighWords) integers(longs(unscaled)(_.shiftRight(64).longValue), is32Bit = false)
        case _ => integers(longs(present)(bits), is32Bit(dataType))
      }
    }

  /**
   * Writes a column's strings. The first number written is 0, which means that they have no
   * dictionary. The frame format compresses text with S2, an extension of Snappy, so Snappy's
   * output is valid here.
   */
  private def strings(values: ArrayBuffer[Array[Byte]]): Unit = {
    varint(0)
    val text = ByteBuffer.allocate(lengths(longs(values)(_.length)))
    values.foreach(text.put)
    varint(0) // No common prefix.
    val compressed = Some(Snappy.compress(text.array)).filter(_.length < text.capacity)
    varint(compressed.fold(0)(_.length))
    out.writeBytes(compressed.getOrElse(text.array))
  }

  /** Writes the sum of the lengths and then each length, and returns the sum. */
  private def lengths(values: Array[Long]): Int = {
    val total = values.sum
    varint(total)
    integers(values, is32Bit = true)
    Math.toIntExact(total)
  }

  private def integers(values: Array[Long], is32Bit: Boolean): Unit = {
    val range = java.util.Arrays.stream(values).summaryStatistics()
    val width = 64 - java.lang.Long.numberOfLeadingZeros(range.getMax - range.getMin)
    if (is32Bit || width <= 32) {
      out.write(width)
      varint(range.getMin)
      pack(values, range.getMin, width)
    } else {
      val plain = ByteBuffer.allocate(8 * values.length).order(ByteOrder.LITTLE_ENDIAN)
      plain.asLongBuffer.put(values)
      out.write(Plain)
      out.writeBytes(plain.array)
    }
  }

  private def pack(values: Array[Long], base: Long, width: Int): Unit = {
    val packed = ByteBuffer.allocate(((values.length.toLong * width + 7) / 8).toInt)
    var pending = 0L
    var pendingBits = 0
    for (i <- values.indices) {
      pending |= (values(i) - base) << pendingBits
      pendingBits += width
      while (pendingBits >= 8) {
        packed.put(pending.toByte)
        pending >>>= 8
        pendingBits -= 8
      }
    }
    if (pendingBits > 0) packed.put(pending.toByte)
    out.writeBytes(packed.array)
  }

  private def varint(value: Long): Unit = {
    var rest = (value << 1) ^ (value >> 63)
    while ((rest & ~0x7fL) != 0) {
      out.write(rest.toInt | 0x80)
      rest >>>= 7
    }
    out.write(rest.toInt)
  }
}

private[accel] object FrameWriter {
  private val TargetBytes = 1 << 20

  /**
   * Encodes `rows` as frames. Rows are buffered until a frame is full, so each must be a copy:
   * Spark's operators reuse one `UnsafeRow` for all their output.
   */
  def frames(rows: Iterator[UnsafeRow], types: Seq[DataType]): Iterator[Array[Byte]] =
    Iterator.continually(rows).takeWhile(_.hasNext).map { _ =>
      val gathered = ArrayBuffer.empty[InternalRow]
      var bytes = 0L
      while (gathered.size < MaxRows && bytes < TargetBytes && rows.hasNext) {
        val row = rows.next()
        gathered += row
        bytes += row.getSizeInBytes
      }
      Packing.of(types) match {
        case Some(packing) =>
          new FrameWriter().write(gathered.map(packing.pack), packing.storedTypes)
        case None => new FrameWriter().write(gathered, types)
      }
    }

  /** Encodes at most 4,096 values as a frame of one column. */
  def ofColumn(values: ArrayBuffer[Any], dataType: DataType): Array[Byte] =
    new FrameWriter().write(values.map(InternalRow(_)), Seq(dataType))

  private def longs[T](values: ArrayBuffer[T])(f: T => Long): Array[Long] = {
    val result = new Array[Long](values.size)
    for (i <- result.indices) result(i) = f(values(i))
    result
  }

  private[frame] def bits(value: Any): Long = value match {
    case flag: Boolean => if (flag) 1 else 0
    case float: Float => java.lang.Float.floatToRawIntBits(float)
    case double: Double => java.lang.Double.doubleToRawLongBits(double)
    case decimal: Decimal => decimal.toUnscaledLong
    case integer => integer.asInstanceOf[Number].longValue
  }
}
