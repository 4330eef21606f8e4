package org.apache.spark.sql.accel.translate.functions

import io.accel.proto.VariantPath

import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.types.StructField

/** Stands in for the functions of VARIANT values, which Spark 4.0 added. */
private[accel] object VariantFunctions extends FunctionTable {
  override val entries: Seq[Entry[_]] = Nil

  object Exploded {
    def unapply(generator: Expression): Option[Expression] = None
  }

  def pushedPath(field: StructField): Translated[VariantPath] =
    Left("Spark 3.5 has no VARIANT values")
}
