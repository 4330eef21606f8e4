package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, VariableReference}
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke

/** The parts of expressions that Spark 4.0 added. */
private[accel] object Expressions {

  /** Matches a SQL session variable, and gives its value. */
  object Variable {
    def unapply(e: Expression): Option[Literal] =
      Some(e).collect { case variable: VariableReference => variable.varDef.currentValue }
  }

  /** The name of the DataSource V2 catalog's function that `call` implements, if it is one. */
  def catalogFunction(call: StaticInvoke): Option[String] = call.scalarFunction.map(_.name)
}
