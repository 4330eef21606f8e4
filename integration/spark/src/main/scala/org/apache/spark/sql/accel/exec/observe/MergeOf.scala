package org.apache.spark.sql.accel.exec.observe

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate
import org.apache.spark.sql.catalyst.trees.LeafLike
import org.apache.spark.sql.types.DataType

/**
 * An aggregate function whose input rows are buffers of `function`, in the columns
 * `function.inputAggBufferAttributes`. For `count(x)`, it adds up counts.
 */
private final case class MergeOf(function: DeclarativeAggregate)
    extends DeclarativeAggregate
    with LeafLike[Expression] {
  override def dataType: DataType = function.dataType
  override def nullable: Boolean = function.nullable
  override def aggBufferAttributes: Seq[AttributeReference] = function.aggBufferAttributes

  override lazy val initialValues: Seq[Expression] = function.initialValues
  override lazy val updateExpressions: Seq[Expression] = function.mergeExpressions
  override lazy val evaluateExpression: Expression = function.evaluateExpression

  override lazy val mergeExpressions: Seq[Expression] = {
    val own = AttributeMap(function.inputAggBufferAttributes.zip(inputAggBufferAttributes))
    function.mergeExpressions.map(_.transformUp { case a: Attribute => own.getOrElse(a, a) })
  }
}
