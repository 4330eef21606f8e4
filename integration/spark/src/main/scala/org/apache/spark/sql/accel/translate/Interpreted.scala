package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, UnaryExpression}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.types.DataType

/**
 * Makes Spark evaluate `child` with its interpreter (`eval`) and not with generated code. It wraps
 * host expressions that plain Spark would interpret, because the two can raise different errors:
 * `sequence(7, 1, 1)` does.
 */
private final case class Interpreted(child: Expression)
    extends UnaryExpression
    with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def eval(input: InternalRow): Any = child.eval(input)
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}
