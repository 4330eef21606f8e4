package org.apache.spark.sql.accel.boundary

import java.util.Arrays

import io.accel.proto.Column

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.Platform.BYTE_ARRAY_OFFSET

/**
 * Buffers one column on the heap, in the layout that it will have in shared memory. It cannot be
 * written there directly, because its size is known only when the batch is complete. The extra copy
 * is cheap compared with turning rows into columns.
 */
private[boundary] sealed abstract class ColumnWriter(dataType: DataType) {
  private val hasOffsets = Layout.hasOffsets(dataType)
  private val width = if (hasOffsets) Layout.OffsetBytes else Layout.width(dataType)

  /**
   * The number of bytes before the first row's entry in the array `values`. For a string, an array
   * or a map, `values` holds offsets: a leading zero, and then the end offset of each row.
   */
  private val lead = if (hasOffsets) Layout.OffsetBytes else 0

  private var nulls = new Array[Byte](ColumnWriter.FirstRows)
  private var anyNull = false
  protected final var values = new Array[Byte](lead + nulls.length * width)
  protected final var rows = 0
  protected final var bytes = Array.emptyByteArray
  protected final var byteCount = 0
  protected final val children: Array[ColumnWriter] =
    Layout.children(dataType).map(ColumnWriter(_)).toArray

  /**
   * Writes the current row's value. Returns the bytes that the value takes beyond its fixed-width
   * entry in the array `values`, such as those of a string's text.
   */
  protected def put(from: SpecializedGetters, ordinal: Int): Long

  /** Writes the placeholder that a null row has in `values`. */
  protected def putNull(): Unit =
    Arrays.fill(values, rows * width, (rows + 1) * width, 0.toByte)

  /**
   * Where the current row's entry is in the array `values`, as an offset for Spark's `Platform`.
   */
  protected final def slot: Long = BYTE_ARRAY_OFFSET + lead + rows.toLong * width

  protected final def markNull(): Unit = {
    nulls(rows) = 1
    anyNull = true
    putNull()
  }

  /** Adds a value, and returns about how many bytes it takes. */
  final def append(from: SpecializedGetters, ordinal: Int): Long = {
    if (rows == nulls.length) grow()
    var size = 1L + width
    if (from.isNullAt(ordinal)) markNull() else size += put(from, ordinal)
    rows += 1
    size
  }

  final def appendNull(): Unit = {
    if (rows == nulls.length) grow()
    markNull()
    rows += 1
  }

  final def appendAll(from: ArrayData): Long = {
    val count = from.numElements()
    var size = 0L
    var i = 0
    while (i < count) {
      size += append(from, i)
      i += 1
    }
    size
  }

  final def rowCount: Int = rows

  /** The exact number of bytes that `moveTo` will write. */
  final def size: Long =
    Layout.aligned(if (anyNull) rows else 0) + Layout.aligned(valueBytes) +
      Layout.aligned(byteCount) + children.map(_.size).sum

  /** Copies the column to `region` and clears the buffer. Returns the offset after the column. */
  final def moveTo(region: MappedRegion, offset: Long, column: Column.Builder): Long = {
    var end = offset
    def place(buffer: Array[Byte], length: Int): Long = {
      val start = end
      region.write(start, buffer, length)
      end += Layout.aligned(length)
      start
    }
    if (anyNull) {
      column.setNulls(place(nulls, rows))
      Arrays.fill(nulls, 0, rows, 0.toByte)
    }
    column.setValues(place(values, valueBytes)).setBytes(place(bytes, byteCount))
    children.foreach(child => end = child.moveTo(region, end, column.addChildrenBuilder()))
    if (bytes.length > ColumnWriter.MaxKeptBytes) bytes = Array.emptyByteArray
    if (values.length > ColumnWriter.MaxKeptBytes) {
      nulls = new Array[Byte](ColumnWriter.FirstRows)
      values = new Array[Byte](lead + nulls.length * width)
    }
    anyNull = false
    rows = 0
    byteCount = 0
    end
  }

  private def valueBytes: Int = lead + rows * width

  private def grow(): Unit = {
    nulls = Arrays.copyOf(nulls, Math.multiplyExact(rows, 2))
    values = Arrays.copyOf(values, lead + Math.multiplyExact(nulls.length, width))
  }
}

private[boundary] object ColumnWriter {
  private val FirstRows = 16

  /**
   * A buffer that has grown past this size, as for one huge value, is not reused for later batches.
   */
  private val MaxKeptBytes = 4 << 20

  def apply(dataType: DataType): ColumnWriter = dataType match {
    case BooleanType => new Booleans
    case ByteType => new Bytes
    case ShortType => new Shorts
    case IntegerType | DateType | _: YearMonthIntervalType => new Ints
    case LongType | TimestampType | TimestampNTZType | _: DayTimeIntervalType => new Longs
    case FloatType => new Floats
    case DoubleType => new Doubles
    case d: DecimalType => new Decimals(d)
    case _: StringType => new Strings
    case BinaryType => new Binaries
    case a: ArrayType => new Lists(a)
    case m: MapType => new Maps(m)
    case s: StructType => new Structs(s)
    case Variants() => new VariantValues
    case NullType => new Nulls
    case other => throw new IllegalArgumentException(s"Accel has no column of type ${other.sql}")
  }

  private abstract class Fixed(dataType: DataType) extends ColumnWriter(dataType) {
    protected def set(from: SpecializedGetters, i: Int): Unit
    override protected final def put(from: SpecializedGetters, i: Int): Long = {
      set(from, i)
      0
    }
  }

  private final class Nulls extends Fixed(NullType) {
    override def set(from: SpecializedGetters, i: Int): Unit = markNull()
  }

  private final class Booleans extends Fixed(BooleanType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putBoolean(values, slot, from.getBoolean(i))
  }

  private final class Bytes extends Fixed(ByteType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putByte(values, slot, from.getByte(i))
  }

  private final class Shorts extends Fixed(ShortType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putShort(values, slot, from.getShort(i))
  }

  private final class Ints extends Fixed(IntegerType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putInt(values, slot, from.getInt(i))
  }

  private final class Longs extends Fixed(LongType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putLong(values, slot, from.getLong(i))
  }

  private final class Floats extends Fixed(FloatType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putFloat(values, slot, from.getFloat(i))
  }

  private final class Doubles extends Fixed(DoubleType) {
    override def set(from: SpecializedGetters, i: Int): Unit =
      Platform.putDouble(values, slot, from.getDouble(i))
  }

  /**
   * As in Spark's `UnsafeRowWriter.write`, a decimal is rescaled to the column's precision and
   * scale, and becomes null if it does not fit.
   */
  private final class Decimals(column: DecimalType) extends Fixed(column) {
    override def set(from: SpecializedGetters, i: Int): Unit = {
      val value = from.getDecimal(i, column.precision, column.scale)
      if (!value.changePrecision(column.precision, column.scale)) markNull()
      else if (column.precision <= Decimal.MAX_LONG_DIGITS) {
        Platform.putLong(values, slot, value.toUnscaledLong)
      } else {
        val unscaled = value.toJavaBigDecimal.unscaledValue
        Platform.putLong(values, slot, unscaled.longValue)
        Platform.putLong(values, slot + 8, unscaled.shiftRight(64).longValue)
      }
    }
  }

  private abstract class Variable(dataType: DataType) extends ColumnWriter(dataType) {
    protected final def putBytes(base: AnyRef, offset: Long, length: Int): Long = {
      val end = Math.addExact(byteCount, length)
      if (end > bytes.length) bytes = Arrays.copyOf(bytes, end.max(bytes.length * 2))
      Platform.copyMemory(base, offset, bytes, BYTE_ARRAY_OFFSET.toLong + byteCount, length)
      byteCount = end
      Platform.putInt(values, slot, end)
      length
    }
    override protected final def putNull(): Unit = Platform.putInt(values, slot, byteCount)
  }

  private final class Strings extends Variable(StringType) {
    override def put(from: SpecializedGetters, i: Int): Long = {
      val value = from.getUTF8String(i)
      putBytes(value.getBaseObject, value.getBaseOffset, value.numBytes)
    }
  }

  private final class Binaries extends Variable(BinaryType) {
    override def put(from: SpecializedGetters, i: Int): Long = {
      val value = from.getBinary(i)
      putBytes(value, BYTE_ARRAY_OFFSET, value.length)
    }
  }

  private abstract class Repeated(dataType: DataType) extends ColumnWriter(dataType) {
    protected def putElements(from: SpecializedGetters, i: Int): Long
    override protected final def put(from: SpecializedGetters, i: Int): Long = {
      val size = putElements(from, i)
      putEnd()
      size
    }
    override protected final def putNull(): Unit = putEnd()
    private def putEnd(): Unit = Platform.putInt(values, slot, children(0).rowCount)
  }

  private final class Lists(column: ArrayType) extends Repeated(column) {
    override def putElements(from: SpecializedGetters, i: Int): Long =
      children(0).appendAll(from.getArray(i))
  }

  private final class Maps(column: MapType) extends Repeated(column) {
    override def putElements(from: SpecializedGetters, i: Int): Long = {
      val map = from.getMap(i)
      children(0).appendAll(map.keyArray()) + children(1).appendAll(map.valueArray())
    }
  }

  private final class Structs(column: StructType) extends ColumnWriter(column) {
    override def put(from: SpecializedGetters, i: Int): Long =
      appendRow(children, from.getStruct(i, children.length))
    override def putNull(): Unit = children.foreach(_.appendNull())
  }

  private final class VariantValues extends ColumnWriter(Variants.Stored) {
    override def put(from: SpecializedGetters, i: Int): Long =
      appendRow(children, Variants.toRow(Variants.get(from, i)))
    override def putNull(): Unit = children.foreach(_.appendNull())
  }

  /** Adds each field of a row to its column, and returns about how many bytes they take. */
  def appendRow(columns: Array[ColumnWriter], row: SpecializedGetters): Long = {
    var size = 0L
    var i = 0
    while (i < columns.length) {
      size += columns(i).append(row, i)
      i += 1
    }
    size
  }
}
