package org.apache.spark.sql.accel.boundary

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.types._

/** The layout of columns in shared memory, as `Batch` and `Column` in `sidecar.proto` define it. */
private[boundary] object Layout {
  val MaxRows = 4096
  val OffsetBytes = 4

  def aligned(bytes: Long): Long = (bytes + 15) & ~15L

  /** The bytes per row of a fixed-width type; 0 for the others. */
  def width(dataType: DataType): Int = dataType match {
    case BooleanType | ByteType => 1
    case ShortType => 2
    case IntegerType | FloatType | DateType | _: YearMonthIntervalType => 4
    case LongType | DoubleType | TimestampType | TimestampNTZType | _: DayTimeIntervalType => 8
    case d: DecimalType => if (d.precision <= Decimal.MAX_LONG_DIGITS) 8 else 16
    case _ => 0
  }

  def hasOffsets(dataType: DataType): Boolean = dataType match {
    case _: StringType | BinaryType | _: ArrayType | _: MapType => true
    case _ => false
  }

  def children(dataType: DataType): Seq[DataType] = dataType match {
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(key, value)
    case struct: StructType => struct.map(_.dataType)
    case Variants() => children(Variants.Stored)
    case _ => Nil
  }
}
