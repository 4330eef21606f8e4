package org.apache.spark.sql.accel.table.iceberg

import scala.collection.compat._

import org.apache.iceberg.PartitionField
import org.apache.iceberg.spark.functions.SparkFunctions

import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.catalyst.expressions.{
  Expression,
  Literal,
  UnaryExpression,
  V2ExpressionUtils
}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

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
    case DecodedText(text) => Some(Call(e, "iceberg_text", Seq(text), Nil))
    case _ => None
  }

  /** The value of a partition field, given its source column. */
  def of(field: PartitionField, source: Expression): Translated[Expression] =
    (field.transform.toString, source.dataType) match {
      // To Iceberg, 0.0 and -0.0 are two partitions, which Spark's sort would not bring together.
      case ("identity", FloatType | DoubleType) =>
        Left("partitions by a floating-point column are not supported")
      case ("identity", _) => Right(source)
      case ("void", _) => Right(Literal(null, source.dataType))
      case (unit @ ("year" | "month" | "day" | "hour"), _) => Right(invoke(s"${unit}s", source))
      // Where the result overflows, Iceberg's writer fails, but its function for Spark gives null.
      case (WithCount("truncate", _), _: DecimalType) =>
        Left("partitions by a truncated decimal are not supported")
      case (WithCount(name, count), StringType) =>
        Right(invoke(name, Literal(count.toInt), DecodedText(source)))
      case (WithCount(name, count), _) => Right(invoke(name, Literal(count.toInt), source))
      case (other, _) => Left(s"the partition transform $other is not supported")
    }

  private def invoke(name: String, arguments: Expression*): Expression = {
    val types = StructType(arguments.map(argument => StructField("argument", argument.dataType)))
    val function = SparkFunctions.load(name).bind(types).asInstanceOf[ScalarFunction[_]]
    V2ExpressionUtils.resolveScalarFunction(function, arguments)
  }
}

/** A string as Iceberg's writer sees it, with a replacement character for any invalid UTF-8. */
final case class DecodedText(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = StringType
  override protected def nullSafeEval(text: Any): Any = UTF8String.fromString(text.toString)
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}
