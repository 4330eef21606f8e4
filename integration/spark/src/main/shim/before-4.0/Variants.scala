package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.{DataType, StructType}

/** Stands in for the type VARIANT, which Spark 4.0 added. No type matches, so no value exists. */
private[accel] object Variants {
  val Stored: StructType = new StructType()

  def unapply(dataType: DataType): Boolean = false

  def get(from: SpecializedGetters, ordinal: Int): Any = absent

  def toRow(value: Any): InternalRow = absent

  def fromRow(row: InternalRow): Any = absent

  private def absent = throw new IllegalStateException("Spark 3.5 has no VARIANT values")
}
