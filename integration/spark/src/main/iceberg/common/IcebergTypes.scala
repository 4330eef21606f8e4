package org.apache.spark.sql.accel.table.iceberg

import java.nio.ByteBuffer

import scala.jdk.CollectionConverters._

import org.apache.iceberg.types.Type
import org.apache.iceberg.types.Type.TypeID._
import org.apache.iceberg.types.Types.NestedField

import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.types.Decimal
import org.apache.spark.unsafe.types.UTF8String

/** Iceberg's types and values, beside Spark's. */
private object IcebergTypes {

  /** The types that Parquet holds just as it holds their counterparts in Spark. */
  private val Plain =
    Set(BOOLEAN, INTEGER, LONG, FLOAT, DOUBLE, DECIMAL, DATE, TIMESTAMP, STRING, BINARY)

  def check(of: Type): Translated[Unit] =
    if (of.isNestedType) each(children(of))(field => check(field.`type`)).map(_ => ())
    else refuseIf(!Plain(of.typeId), s"Iceberg's type $of is not supported")

  /** A struct's fields, a list's element, or a map's key and value. */
  def children(of: Type): Seq[NestedField] =
    if (of.isNestedType) of.asNestedType.fields.asScala.toSeq else Nil

  /** The fields of the structs at every depth of a type, in the order of `Rels.allFields`. */
  def structFields(of: Type): Seq[NestedField] = children(of).flatMap { field =>
    if (of.isStructType) field +: structFields(field.`type`) else structFields(field.`type`)
  }

  /** Iceberg's form of a primitive value of Spark's, as a copy. */
  def fromSpark(value: Any): AnyRef = value match {
    case text: UTF8String => text.toString
    case number: Decimal => number.toJavaBigDecimal
    case bytes: Array[Byte] => ByteBuffer.wrap(bytes)
    case other => other.asInstanceOf[AnyRef]
  }
}
