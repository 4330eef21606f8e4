package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.execution.SparkPlan

/**
 * Finds calls to code outside Spark, such as UDFs. Such code may have side effects or give varying
 * results, even if it is declared deterministic.
 */
private[exec] object UserCode {
  private val SparkPackages = Seq("catalyst", "execution").map(p => s"org.apache.spark.sql.$p.")

  /** Whether an expression of `op` may call user code. The children of `op` are not searched. */
  def isIn(op: SparkPlan): Boolean = op.expressions.exists(_.exists {
    case _: UserDefinedExpression | _: ApplyFunctionExpression => true
    case call: StaticInvoke => !isSparks(call.staticObject)
    // Invoke, NewInstance and the like call arbitrary methods, as a V2 catalog's function does.
    case _: NonSQLExpression => true
    case e => !isSparks(e.getClass)
  })

  private def isSparks(cls: Class[_]): Boolean = SparkPackages.exists(cls.getName.startsWith)
}
