package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.catalyst.expressions.{EquivalentExpressions, Expression}

/**
 * The subexpressions that occur repeatedly in a list of expressions, and that Spark evaluates only
 * once for each row (see `EquivalentExpressions`). In `SELECT f(udf(x)), g(udf(x))` that is
 * `udf(x)`. Accel needs them so as to call a UDF no more often than Spark does. They are found
 * lazily, because they matter only if the list has a host expression.
 */
private[translate] final class CommonSubexpressions(all: => Seq[Expression]) {
  private lazy val canonical: Set[Expression] = {
    val equivalents = new EquivalentExpressions
    all.foreach(equivalents.addExprTree(_))
    equivalents.getCommonSubexpressions.map(_.canonicalized).toSet
  }

  /** Whether `e` is a common subexpression, and has a type that the engine supports. */
  def contains(e: Expression): Boolean =
    canonical.nonEmpty && canonical(e.canonicalized) && Types.toProto(e.dataType).isRight
}
