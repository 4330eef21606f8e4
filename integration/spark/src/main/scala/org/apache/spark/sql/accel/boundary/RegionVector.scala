package org.apache.spark.sql.accel.boundary

import java.math.{BigDecimal => JavaDecimal, BigInteger}
import java.nio.ByteBuffer

import io.accel.proto.{Batch, Column}

import org.apache.spark.SparkException
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarBatch, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/**
 * A column that Spark reads directly from shared memory, without a copy. The vector, and the
 * strings that it returns, are valid only until the shared-memory region is next written.
 */
final class RegionVector(
    val region: MappedRegion,
    val column: Column,
    columnType: DataType,
    rows: Int)
    extends ColumnVector(columnType) {

  private val hasOffsets = Layout.hasOffsets(columnType)
  private val width = Layout.width(columnType)
  private val allNull = columnType == NullType
  private val nulls = if (column.hasNulls) region.at(column.getNulls, rows) else 0L
  private val values = region.at(
    column.getValues,
    if (hasOffsets) (rows + 1L) * Layout.OffsetBytes else rows.toLong * width)

  /**
   * The size of the column's contents: the total bytes of a string column, the rows of each child
   * of a nested column, and otherwise the column's own rows.
   */
  private val extent = if (hasOffsets) getInt(rows) else rows

  private val children = Layout
    .children(columnType)
    .iterator
    .zipWithIndex
    .map { case (child, i) =>
      new RegionVector(region, column.getChildren(i), child, extent)
    }
    .toArray

  private val bytes = if (hasOffsets && children.isEmpty) region.at(column.getBytes, extent) else 0L

  override def hasNull: Boolean = nulls != 0 || allNull
  override def numNulls: Int = if (hasNull) (0 until rows).count(isNullAt) else 0
  override def isNullAt(row: Int): Boolean =
    if (nulls == 0) allNull else Platform.getByte(null, nulls + row) != 0

  override def getBoolean(row: Int): Boolean = getByte(row) != 0
  override def getByte(row: Int): Byte = Platform.getByte(null, values + row)
  override def getShort(row: Int): Short = Platform.getShort(null, values + 2L * row)
  override def getInt(row: Int): Int = Platform.getInt(null, values + 4L * row)
  override def getLong(row: Int): Long = Platform.getLong(null, values + 8L * row)
  override def getFloat(row: Int): Float = Platform.getFloat(null, values + 4L * row)
  override def getDouble(row: Int): Double = Platform.getDouble(null, values + 8L * row)

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (width == 8) Decimal.createUnsafe(getLong(row), precision, scale)
    else {
      val low = getLong(2 * row)
      val high = getLong(2 * row + 1)
      // Use the compact form of Decimal, a long, only up to scale 18. Spark's casts of that form
      // look up ten to the power of the scale in Decimal.POW_10, which ends there.
      if (high == low >> 63 && scale <= Decimal.MAX_LONG_DIGITS) Decimal(low, precision, scale)
      else {
        val unscaled = new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array)
        Decimal(new JavaDecimal(unscaled, scale), precision, scale)
      }
    }

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromAddress(null, bytes + getInt(row), length(row))

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null else region.read(column.getBytes + getInt(row), length(row))

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), getInt(row), length(row))

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null else new ColumnarMap(children(0), children(1), getInt(row), length(row))

  override def getChild(ordinal: Int): ColumnVector = children(ordinal)

  /** There is nothing to free: the running fragment owns the shared memory, and unmaps it. */
  override def close(): Unit = ()

  private def length(row: Int): Int = {
    val start = getInt(row)
    val end = getInt(row + 1)
    if (start < 0 || end < start || end > extent) {
      throw SparkException.internalError(s"the offsets $start and $end are outside 0 to $extent")
    }
    end - start
  }
}

object RegionVector {
  def batch(region: MappedRegion, batch: Batch, types: Seq[DataType]): ColumnarBatch = {
    val columns = types.iterator.zipWithIndex.map { case (columnType, i) =>
      new RegionVector(region, batch.getColumns(i), columnType, batch.getRows)
    }
    new ColumnarBatch(columns.toArray[ColumnVector], batch.getRows)
  }
}
