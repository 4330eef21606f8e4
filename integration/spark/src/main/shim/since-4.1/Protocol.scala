package org.apache.spark.sql.execution.python.accel

import org.apache.spark.api.python.PythonEvalType
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

/** What Spark's Python operators expect of a worker, since Spark 4.1. */
private[sql] object Protocol {

  /** Whether each group is an Arrow stream of limited batches, rather than one batch. */
  val StreamsGroups = true

  /** Fails if Spark's operator would refuse a batch with columns of the types `actual`. */
  def checkTypes(call: Call, expected: Seq[DataType], actual: Seq[DataType]): Unit = {
    val isAccepted =
      if (call.isScalar) DataType.equalsIgnoreCompatibleCollation(expected, actual)
      else {
        !SQLConf.get.pysparkArrowValidateSchema ||
        DataType.equalsIgnoreCompatibleNullability(actual.head, expected.head)
      }
    if (!isAccepted) {
      val function = if (call.isScalar) "pandas_udf()" else PythonEvalType.toString(call.evalType)
      throw QueryExecutionErrors.arrowDataTypeMismatchError(function, expected, actual)
    }
  }
}
