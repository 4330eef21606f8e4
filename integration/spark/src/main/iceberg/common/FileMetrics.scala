package org.apache.spark.sql.accel.table.iceberg

import scala.jdk.CollectionConverters._

import org.apache.iceberg.{FieldMetrics, MetricsConfig, MetricsModes, MetricsUtil, Schema, Table}
import org.apache.iceberg.spark.SparkSchemaUtil
import org.apache.iceberg.types.Types.NestedField

import org.apache.spark.sql.accel.table.FileStatistics
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{Count, Max, Min}
import org.apache.spark.sql.types.{BooleanType, DoubleType, FloatType}

/** Finds the primitive fields that are not within a list or a map. */
private object Leaves {

  /** Each such field's value, by its id, given the values of the schema's columns. */
  def of(schema: Schema, columns: Seq[Expression]): Map[Int, Expression] = {
    def within(field: NestedField, value: Expression): Seq[(Int, Expression)] =
      if (field.`type`.isPrimitiveType) Seq(field.fieldId -> value)
      else if (!field.`type`.isStructType) Nil
      else {
        IcebergTypes.children(field.`type`).zipWithIndex.flatMap { case (child, i) =>
          within(child, GetStructField(value, i))
        }
      }
    schema.columns.asScala.zip(columns).flatMap((within _).tupled).toMap
  }
}

/**
 * Has the engine compute the counts and the bounds that Iceberg records for each file.
 *
 * Iceberg could take most of them from the file's footer. But a footer omits the bounds of a row
 * group with long strings, and Iceberg would then record those of the other row groups alone.
 *
 * @param keys the number of the write's partition values
 */
private final class FileMetrics(val schema: Schema, table: Table, keys: Int) extends Serializable {
  val config: MetricsConfig = MetricsConfig.forTable(table)

  private val (ids, values) = {
    val columns = SparkSchemaUtil.convert(schema).zipWithIndex.map { case (column, i) =>
      BoundReference(i, column.dataType, nullable = true)
    }
    val byField = for {
      (id, value) <- Leaves.of(schema, columns).toVector.sortBy(_._1)
      mode = MetricsUtil.metricsMode(schema, config, id) if mode != MetricsModes.None.get
    } yield id -> FileMetrics.valuesOf(value, bounded = mode != MetricsModes.Counts.get)
    byField.unzip
  }

  val statistics = new FileStatistics(values.flatten, keys)

  /** The metrics of each field, from a file's last piece. */
  def of(lastPiece: InternalRow, rows: Long): Seq[FieldMetrics[AnyRef]] =
    ids.zip(statistics.of(lastPiece).grouped(FileMetrics.Values).toSeq).map { case (id, of) =>
      val (present, nans) = (of(0).asInstanceOf[Long], of(1).asInstanceOf[Long])
      val (least, greatest) = (IcebergTypes.fromSpark(of(2)), IcebergTypes.fromSpark(of(3)))
      new FieldMetrics(id, rows, rows - present, nans, least, greatest, schema.findType(id))
    }
}

private object FileMetrics {
  private val Values = 4

  /** The count of a field's values, that of its NaNs or else -1, and its two bounds. */
  private def valuesOf(value: Expression, bounded: Boolean): Seq[Expression] = {
    val nothing = Literal(null, value.dataType)
    val isFloat = value.dataType == FloatType || value.dataType == DoubleType
    val number = if (isFloat) If(IsNaN(value), nothing, value) else value
    val bounds =
      if (!bounded) Seq(nothing, nothing)
      else if (isFloat) withSignedZeros(number)
      else Seq(Min(value), Max(value))
    Seq(
      Count(value),
      if (isFloat) Subtract(Count(value), Count(number)) else Literal(-1L)) ++ bounds
  }

  /**
   * Iceberg orders -0.0 below 0.0, and answers `min` and `max` from its bounds. To Spark the two are
   * equal, so a bound of zero takes its sign from the signs of the zeros. 1 / -0.0 is negative.
   */
  private def withSignedZeros(number: Expression): Seq[Expression] = {
    def zero(value: Double) =
      if (number.dataType == FloatType) Literal(value.toFloat) else Literal(value)
    val isPositive = If(
      EqualTo(number, zero(0.0)),
      GreaterThan(Pow(Cast(number, DoubleType), Literal(-1.0)), Literal(0.0)),
      Literal(null, BooleanType))
    Seq(Min(number) -> Min(isPositive), Max(number) -> Max(isPositive)).map { case (bound, sign) =>
      If(EqualTo(bound, zero(0.0)), If(sign, zero(0.0), zero(-0.0)), bound)
    }
  }
}
