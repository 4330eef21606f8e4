package org.apache.spark.sql.accel.frame

import java.math.{BigDecimal => JavaDecimal, BigInteger}
import java.nio.ByteBuffer
import java.util.Arrays

import org.apache.spark.sql.types.{DataType, Decimal}
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.types.UTF8String

/**
 * One decoded column of a frame, as a Spark `ColumnVector`. `FrameReader` sets the fields that the
 * column's type needs, and the other fields stay null.
 */
private final class FrameVector(columnType: DataType) extends ColumnVector(columnType) {
  var nulls: Array[Boolean] = _

  /**
   * One entry for each row: the bits of a number, or the offset of a string in `text`, or the
   * offset of an array's or a map's first element in `children`.
   */
  var values: Array[Long] = _
  var highWords: Array[Long] = _
  var lengths: Array[Long] = _

  /** The bytes of all the strings. Rows with equal strings may point to the same bytes. */
  var text: Array[Byte] = _
  var children: Array[FrameVector] = _

  override def hasNull: Boolean = nulls != null
  override def numNulls: Int = if (hasNull) nulls.count(identity) else 0
  override def isNullAt(row: Int): Boolean = nulls != null && nulls(row)

  override def getBoolean(row: Int): Boolean = (values(row) & 1) != 0
  override def getByte(row: Int): Byte = values(row).toByte
  override def getShort(row: Int): Short = values(row).toShort
  override def getInt(row: Int): Int = values(row).toInt
  override def getLong(row: Int): Long = values(row)
  override def getFloat(row: Int): Float = java.lang.Float.intBitsToFloat(getInt(row))
  override def getDouble(row: Int): Double = java.lang.Double.longBitsToDouble(values(row))

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (precision <= Decimal.MAX_LONG_DIGITS)
      Decimal.createUnsafe(values(row), precision, scale)
    else if (highWords == null) Decimal(JavaDecimal.valueOf(values(row), scale), precision, scale)
    else {
      val words = ByteBuffer.allocate(16).putLong(highWords(row)).putLong(values(row))
      Decimal(new JavaDecimal(new BigInteger(words.array), scale), precision, scale)
    }

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(text, getInt(row), length(row))

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null else Arrays.copyOfRange(text, getInt(row), getInt(row) + length(row))

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), getInt(row), length(row))

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null else new ColumnarMap(children(0), children(1), getInt(row), length(row))

  override def getChild(ordinal: Int): ColumnVector = children(ordinal)

  override def close(): Unit = ()

  private def length(row: Int): Int = lengths(row).toInt
}
