package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.catalyst.expressions.{BoundReference, Expression, Literal}

/** The Spark expression `source`, described as a call of the engine's function `name`. */
private[accel] final case class Call(
    source: Expression,
    name: String,
    arguments: Seq[Expression],
    options: Options) {

  /**
   * `source`, rewritten to read its arguments from a row of their values. For `upper(a || b)` that
   * is `upper(input[0])`. Spark evaluates this when the engine hands the call back to it.
   */
  def overArguments: Expression =
    if (arguments.corresponds(source.children)(_ eq _)) {
      source.withNewChildren(arguments.indices.map(operand))
    } else source.mapChildren(bind)

  /**
   * Whether Spark can compute the call's result from the arguments' values. For `rand()` it cannot.
   */
  def repeatable: Boolean = source.deterministic || overArguments.deterministic

  private def bind(part: Expression): Expression = arguments.indexWhere(_ eq part) match {
    case -1 => part.mapChildren(bind)
    case i => operand(i)
  }

  private def operand(i: Int): Expression = arguments(i) match {
    case constant: Literal => constant
    case argument => Call.argument(i, argument)
  }
}

private[accel] object Call {

  /** A reference to the `i`th argument of a call site, which holds the value of `e`. */
  def argument(i: Int, e: Expression): Expression = BoundReference(i, e.dataType, nullable = true)
}
