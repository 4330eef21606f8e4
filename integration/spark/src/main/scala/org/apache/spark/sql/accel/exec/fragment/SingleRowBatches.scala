package org.apache.spark.sql.accel.exec.fragment

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarBatch, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.types.UTF8String

/**
 * Presents each row of a rescued task as a batch of one row, because the parent operator was
 * planned over a native node and expects batches.
 *
 * Spark's `RowToColumnarExec` would buffer thousands of rows. That takes memory that plain Spark
 * does not need. It also computes rows that a limit above would never ask for, and those may fail.
 */
private[exec] object SingleRowBatches {
  def apply(rows: Iterator[InternalRow], types: Seq[DataType]): Iterator[ColumnarBatch] = {
    var current: InternalRow = null
    val columns = types.zipWithIndex.map { case (t, i) => new View(t, _ => current, _ => i) }
    val batch = new ColumnarBatch(columns.toArray[ColumnVector], 1)
    rows.map { row =>
      current = row
      batch
    }
  }

  /**
   * Presents values inside Spark's rows or arrays as a column, without a copy. The value at the
   * position `row` is the field or element number `ordinal(row)` of the row or array `holder(row)`.
   */
  private final class View(
      columnType: DataType,
      holder: Int => SpecializedGetters,
      ordinal: Int => Int)
      extends ColumnVector(columnType) {

    private lazy val fields = {
      val isVariant = Variants.unapply(columnType)
      val struct = if (isVariant) Variants.Stored else columnType.asInstanceOf[StructType]
      def value(row: Int) =
        if (isNullAt(row)) null
        else if (isVariant) Variants.toRow(Variants.get(holder(row), ordinal(row)))
        else holder(row).getStruct(ordinal(row), struct.size)
      Array.tabulate(struct.size)(i => new View(struct(i).dataType, value, _ => i))
    }

    override def hasNull: Boolean = true
    override def numNulls: Int = if (isNullAt(0)) 1 else 0
    override def isNullAt(row: Int): Boolean = {
      val values = holder(row)
      values == null || values.isNullAt(ordinal(row))
    }

    override def getBoolean(row: Int): Boolean = holder(row).getBoolean(ordinal(row))
    override def getByte(row: Int): Byte = holder(row).getByte(ordinal(row))
    override def getShort(row: Int): Short = holder(row).getShort(ordinal(row))
    override def getInt(row: Int): Int = holder(row).getInt(ordinal(row))
    override def getLong(row: Int): Long = holder(row).getLong(ordinal(row))
    override def getFloat(row: Int): Float = holder(row).getFloat(ordinal(row))
    override def getDouble(row: Int): Double = holder(row).getDouble(ordinal(row))
    override def getUTF8String(row: Int): UTF8String = holder(row).getUTF8String(ordinal(row))
    override def getBinary(row: Int): Array[Byte] = holder(row).getBinary(ordinal(row))
    override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
      holder(row).getDecimal(ordinal(row), precision, scale)

    override def getArray(row: Int): ColumnarArray =
      if (isNullAt(row)) null
      else {
        val list = holder(row).getArray(ordinal(row))
        val element = columnType.asInstanceOf[ArrayType].elementType
        new ColumnarArray(elements(list, element), 0, list.numElements())
      }

    override def getMap(row: Int): ColumnarMap =
      if (isNullAt(row)) null
      else {
        val map = holder(row).getMap(ordinal(row))
        val types = columnType.asInstanceOf[MapType]
        val keys = elements(map.keyArray(), types.keyType)
        new ColumnarMap(keys, elements(map.valueArray(), types.valueType), 0, map.numElements())
      }

    override def getChild(field: Int): ColumnVector = fields(field)

    override def close(): Unit = ()

    private def elements(list: ArrayData, element: DataType) = new View(element, _ => list, i => i)
  }
}
