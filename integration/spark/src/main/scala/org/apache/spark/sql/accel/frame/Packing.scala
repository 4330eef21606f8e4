package org.apache.spark.sql.accel.frame

import java.io.ByteArrayOutputStream
import java.nio.{ByteBuffer, ByteOrder}

import scala.collection.compat._

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._

/**
 * How a frame stores rows of 100 or more flat columns. The nested columns are stored as usual. All
 * the flat values of a row are packed into one binary value, a null bitmap followed by the non-null
 * values, which makes up the last column. The Go package `operators/packing` defines the format.
 *
 * @param packed the positions in `types` of the columns that are packed
 */
private final class Packing private (types: IndexedSeq[DataType], packed: IndexedSeq[Int]) {
  import Packing._

  private val kept = types.indices.diff(packed)
  private val bitmapBytes = (packed.size + 7) / 8

  val storedTypes: Seq[DataType] = kept.map(types) :+ BinaryType

  /**
   * Converts a row to what a frame stores: its nested values, and then one binary value that holds
   * all its flat values.
   */
  def pack(row: InternalRow): InternalRow = {
    val (nulls, values) = (new Array[Byte](bitmapBytes), new ByteArrayOutputStream)
    def number(value: Long, bytes: Int) =
      for (i <- 0 until bytes) values.write((value >>> 8 * i).toInt)
    for (bit <- packed.indices; i = packed(bit)) types(i) match {
      case _ if row.isNullAt(i) => nulls(bit / 8) = (nulls(bit / 8) | 1 << bit % 8).toByte
      case _: StringType | BinaryType =>
        val bytes = if (types(i) == BinaryType) row.getBinary(i) else row.getUTF8String(i).getBytes
        values.write(bytes.length.min(LongLength))
        if (bytes.length >= LongLength) number(bytes.length.toLong, 4)
        values.writeBytes(bytes)
      case decimal: DecimalType if Format.isWide(decimal) =>
        val value = row.getDecimal(i, decimal.precision, decimal.scale).toJavaBigDecimal
        number(value.unscaledValue.longValue, 8)
        number(value.unscaledValue.shiftRight(64).longValue, 8)
      case fixed => number(FrameWriter.bits(row.get(i, fixed)), fixed.defaultSize)
    }
    val blob = Array.concat(nulls, values.toByteArray, new Array[Byte](PaddingBytes))
    InternalRow.fromSeq(kept.map(i => row.get(i, types(i))) :+ blob)
  }

  /**
   * Restores the original columns from a frame's columns, the last of which has the packed values.
   */
  def unpack(stored: Seq[FrameVector], rows: Int): Seq[FrameVector] = {
    val blobs = stored.last
    val in = ByteBuffer.wrap(blobs.text).order(ByteOrder.LITTLE_ENDIAN)
    // For each row, the offset of its next unread value in the buffer of packed bytes.
    val at = Array.tabulate(rows)(blobs.getInt(_) + bitmapBytes)
    val unpacked = for (bit <- packed.indices) yield {
      val vector = new FrameVector(types(packed(bit)))
      val read = reader(vector, rows, in)
      for (row <- 0 until rows) {
        if ((in.get(blobs.getInt(row) + bit / 8) >> bit % 8 & 1) == 0) {
          in.position(at(row))
          vector.values(row) = read(row)
          at(row) = in.position()
        } else {
          if (!vector.hasNull) vector.nulls = new Array[Boolean](rows)
          vector.nulls(row) = true
        }
      }
      vector
    }
    (kept.zip(stored) ++ packed.zip(unpacked)).sortBy(_._1).map(_._2)
  }

  /**
   * Allocates the arrays of `vector`. Returns a function that reads one row's packed value from the
   * current position of the buffer `in`, and returns what to store for that row in `vector.values`.
   */
  private def reader(vector: FrameVector, rows: Int, in: ByteBuffer): Int => Long = {
    vector.values = new Array[Long](rows)
    vector.dataType match {
      case _: StringType | BinaryType =>
        vector.text = in.array
        vector.lengths = new Array[Long](rows)
        row => {
          val short = in.get() & 0xff
          val length = if (short < LongLength) short else in.getInt()
          vector.lengths(row) = length.toLong
          in.position(in.position() + length)
          (in.position() - length).toLong
        }
      case decimal: DecimalType if Format.isWide(decimal) =>
        vector.highWords = new Array[Long](rows)
        row => {
          val low = in.getLong()
          vector.highWords(row) = in.getLong()
          low
        }
      case fixed if fixed.defaultSize == 1 => _ => in.get().toLong
      case fixed if fixed.defaultSize == 2 => _ => in.getShort().toLong
      case fixed if fixed.defaultSize == 4 => _ => in.getInt().toLong
      case _ => _ => in.getLong()
    }
  }
}

private object Packing {
  private val MinColumns = 100
  private val LongLength = 255
  private val PaddingBytes = 12

  /**
   * The packing for rows of these types, or None if they have too few flat columns to be packed.
   */
  def of(types: Seq[DataType]): Option[Packing] =
    if (types.sizeIs < MinColumns) None
    else {
      val all = types.toIndexedSeq
      val packed = all.indices.filter(all(_) match {
        case _: StructType | _: ArrayType | _: MapType | Variants() | NullType => false
        case _ => true
      })
      Option.when(packed.size >= MinColumns)(new Packing(all, packed))
    }
}
