package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types._

/**
 * Recognizes some common expressions that are deterministic and raise no error on any row, even in
 * ANSI mode. For an aggregate function, this speaks only of the partial phase.
 */
private object CannotFail {
  def apply(expression: Expression): Boolean = !expression.exists(!isSafe(_))

  private def isSafe(node: Expression): Boolean = node match {
    case _: Attribute | _: Literal | _: Alias | _: UnscaledValue | _: GetStructField => true
    case _: And | _: Or | _: Not | _: IsNull | _: IsNotNull | _: BinaryComparison => true
    case _: In | _: InSet | _: StartsWith | _: EndsWith | _: Contains => true
    case _: If | _: CaseWhen | _: Coalesce => true
    case cast: Cast =>
      cast.child.dataType.isInstanceOf[NumericType] &&
      Cast.canUpCast(cast.child.dataType, cast.dataType)
    case _: Add | _: Subtract | _: Multiply =>
      node.dataType match {
        // Spark gives the result all the digits that it may need, unless that is too many.
        case decimal: DecimalType => decimal.precision < DecimalType.MAX_PRECISION
        case other => other == FloatType || other == DoubleType
      }
    case _: AggregateExpression | _: Count | _: Min | _: Max => true
    case average: Average => average.child.dataType.isInstanceOf[NumericType]
    // A sum of decimals reports an overflow only in its final phase. Narrow values are summed in 64
    // bits, which the rows of one task do not fill.
    case sum: Sum =>
      sum.child.isInstanceOf[UnscaledValue] ||
      sum.child.dataType.isInstanceOf[NumericType] && sum.child.dataType != LongType
    case _ => false
  }
}
