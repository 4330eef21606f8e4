package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.{BinaryType, DataType, StructType, VariantType}
import org.apache.spark.unsafe.types.VariantVal

/** The type VARIANT, which Spark 4.0 added. The engine stores it as a struct of two binaries. */
private[accel] object Variants {
  val Stored: StructType = new StructType()
    .add("value", BinaryType, nullable = false)
    .add("metadata", BinaryType, nullable = false)

  /** Matches the type. */
  def unapply(dataType: DataType): Boolean = dataType.isInstanceOf[VariantType]

  def get(from: SpecializedGetters, ordinal: Int): Any = from.getVariant(ordinal)

  /** Converts a value that is not null to a row of the type `Stored`. */
  def toRow(value: Any): InternalRow = {
    val variant = value.asInstanceOf[VariantVal]
    InternalRow(variant.getValue, variant.getMetadata)
  }

  def fromRow(row: InternalRow): Any = new VariantVal(row.getBinary(0), row.getBinary(1))
}
