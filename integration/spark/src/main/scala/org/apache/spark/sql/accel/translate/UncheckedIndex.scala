package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions._

/**
 * Matches `array[index]` or `element_at(array, index)` where Spark takes the result to be never
 * null, although an argument may be. In ANSI mode, `GetArrayItemUtil.computeNullabilityFromArray`
 * overlooks a null index, and before Spark 4.1.2 a null array too. The generated code then has no
 * null checks, and reads whatever stands in for the null.
 */
private[translate] object UncheckedIndex {
  def unapply(e: Expression): Option[(Expression, Expression)] = e match {
    case _: GetArrayItem | _: ElementAt if !e.nullable && e.children.exists(_.nullable) =>
      Some(e.children.head -> e.children.last)
    case _ => None
  }

  /** The index as Spark's generated code sees it, in which a null integer has the value -1. */
  def asGenerated(index: Expression): Expression =
    Coalesce(Seq(index, Literal(Cast(Literal(-1), index.dataType).eval(), index.dataType)))
}
