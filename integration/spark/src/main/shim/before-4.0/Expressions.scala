package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke

/** Stands in for the parts of expressions that Spark 4.0 added. */
private[accel] object Expressions {
  object Variable {
    def unapply(e: Expression): Option[Literal] = None
  }

  def catalogFunction(call: StaticInvoke): Option[String] = None
}
