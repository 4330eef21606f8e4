package org.apache.spark.sql.accel.table.iceberg

import scala.collection.compat._

import org.apache.iceberg.PartitionField
import org.apache.iceberg.spark.functions.SparkFunctions

import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, V2ExpressionUtils}
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction
import org.apache.spark.sql.types.{BinaryType, StringType, StructField, StructType}

/** Iceberg's partition transforms, which Spark calls as functions of Iceberg's catalog. */
private object Transforms {
  private val Function = """org\.apache\.iceberg\.spark\.functions\.(\w+)Function\$\w+""".r
  private val WithCount = """(bucket|truncate)\[(\d+)\]""".r

  def call(e: Expression): Option[Call] = e match {
    case invoke: StaticInvoke if invoke.functionName == ScalarFunction.MAGIC_METHOD_NAME =>
      (invoke.staticObject.getName, invoke.arguments) match {
        case (Function("Truncate"), Seq(width @ Literal(_: Int, _), value))
            if value.dataType == StringType || value.dataType == BinaryType =>
          Option.when(width.value.asInstanceOf[Int] > 0) {
            Call(e, "substring", Seq(value, Literal(1), width), Nil)
          }
        case (
              Function(name @ ("Bucket" | "Truncate" | "Years" | "Months" | "Days" | "Hours")),
              all) =>
          Some(Call(e, s"iceberg_${name.head.toLower}${name.tail}", all, Nil))
        case _ => None
      }
    case _ => None
  }

  /** The value of a partition field, given its source column. */
  def of(field: PartitionField, source: Expression): Translated[Expression] =
    field.transform.toString match {
      case "identity" => Right(source)
      case "void" => Right(Literal(null, source.dataType))
      case unit @ ("year" | "month" | "day" | "hour") => Right(invoke(s"${unit}s", source))
      case WithCount(name, count) => Right(invoke(name, Literal(count.toInt), source))
      case other => Left(s"the partition transform $other is not supported")
    }

  private def invoke(name: String, arguments: Expression*): Expression = {
    val types = StructType(arguments.map(argument => StructField("argument", argument.dataType)))
    val function = SparkFunctions.load(name).bind(types).asInstanceOf[ScalarFunction[_]]
    V2ExpressionUtils.resolveScalarFunction(function, arguments)
  }
}
