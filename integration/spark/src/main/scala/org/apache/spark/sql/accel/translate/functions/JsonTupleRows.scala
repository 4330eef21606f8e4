package org.apache.spark.sql.accel.translate.functions

import scala.collection.compat._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, JsonTuple}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types.DataType

/**
 * The generator `json_tuple` as a scalar expression, which returns the single generated row as an
 * array of one struct. The engine calls it like any other function, Spark can evaluate it for rows
 * that the engine hands back, and `inline` turns the array back into a row.
 */
private[translate] final case class JsonTupleRows(children: Seq[Expression])
    extends Expression
    with CodegenFallback {
  @transient private lazy val generator = JsonTuple(children)

  override def dataType: DataType = generator.dataType
  override def nullable: Boolean = false
  override def prettyName: String = generator.prettyName

  override def eval(input: InternalRow): Any =
    new GenericArrayData(generator.eval(input).iterator.toArray[Any])

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(newChildren)
}
