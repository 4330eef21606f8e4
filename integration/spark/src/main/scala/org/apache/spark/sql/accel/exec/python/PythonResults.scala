package org.apache.spark.sql.accel.exec.python

import java.math.BigInteger

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import org.apache.arrow.vector.{DecimalVector, FieldVector, VectorSchemaRoot}

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.boundary.arrow.{ArrowColumn, ArrowRows}
import org.apache.spark.sql.catalyst.expressions.{Attribute, UnsafeProjection}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.arrow.ArrowWriter
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ArrowColumnVector, ColumnarBatch, ColumnVector}

/**
 * Reads the batches that a Python function returns, which should have the columns `declared`.
 *
 * A function may return something else, such as a null in a column that allows none, or decimals of
 * another scale. Such a batch passes through Spark's rows, and so is converted or refused just as in
 * Spark.
 */
private final class PythonResults(declared: Seq[Attribute], context: TaskContext) {
  private lazy val asSparkReads = UnsafeProjection.create(declared, declared)

  private lazy val converter = {
    def plain(dataType: DataType): DataType = dataType match {
      case StructType(fields) =>
        StructType(fields.indices.map(i => StructField(s"_$i", plain(fields(i).dataType))))
      case ArrayType(element, _) => ArrayType(plain(element))
      case MapType(key, value, _) => MapType(plain(key), plain(value))
      // Spark 3.5's writer of these intervals does not grow its vector. The bytes are the same.
      case _: DayTimeIntervalType => LongType
      case _ => dataType
    }
    val schema = plain(DataTypeUtils.fromAttributes(declared)).asInstanceOf[StructType]
    val writer = ArrowWriter.create(schema, "UTC")
    context.addTaskCompletionListener[Unit](_ => writer.root.close())
    writer
  }

  /** The rows of these columns, which are valid until the next call. */
  def read(columns: Seq[ColumnVector], rows: Int): ArrowRows = {
    val vectors = columns.map {
      _.asInstanceOf[ArrowColumnVector].getValueVector.asInstanceOf[FieldVector]
    }
    val isAsDeclared = declared.indices.forall { i =>
      val column = declared(i)
      DataType.equalsStructurally(columns(i).dataType, column.dataType, ignoreNullability = true) &&
      isValid(vectors(i), column.dataType, column.nullable)
    }
    val checked =
      if (isAsDeclared) vectors else converted(columns, rows).getFieldVectors.asScala.toSeq
    ArrowRows.all(checked.lazyZip(declared).map((v, c) => ArrowColumn.of(v, c.dataType)), rows)
  }

  private def converted(columns: Seq[ColumnVector], rows: Int): VectorSchemaRoot = {
    converter.reset()
    val batch = new ColumnarBatch(columns.toArray, rows)
    batch.rowIterator().asScala.map(asSparkReads).foreach(converter.write)
    converter.finish()
    converter.root
  }

  /** Whether a vector of the right type has only values that its declaration allows. */
  private def isValid(vector: FieldVector, dataType: DataType, nullable: Boolean): Boolean = {
    def children = ArrowColumn.childrenOf(vector, dataType)
    (nullable || vector.getNullCount == 0) && (dataType match {
      case decimal: DecimalType => fits(vector.asInstanceOf[DecimalVector], decimal.precision)
      case ArrayType(element, hasNulls) => isValid(children.head, element, hasNulls)
      case MapType(key, value, hasNulls) =>
        isValid(children(0), key, nullable = false) && isValid(children(1), value, hasNulls)
      case struct: StructType =>
        children.lazyZip(struct).forall((v, field) => isValid(v, field.dataType, field.nullable))
      case _ => true
    })
  }

  private def fits(vector: DecimalVector, precision: Int): Boolean = {
    val largest = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE)
    val largestLong = largest.min(BigInteger.valueOf(Long.MaxValue)).longValue
    val words = vector.getDataBuffer
    (0 until vector.getValueCount).forall { row =>
      val low = words.getLong(16L * row)
      words.getLong(16L * row + 8) == low >> 63 && low <= largestLong && low >= -largestLong ||
      vector.isNull(row) || vector.getObject(row).unscaledValue.abs.compareTo(largest) <= 0
    }
  }
}
