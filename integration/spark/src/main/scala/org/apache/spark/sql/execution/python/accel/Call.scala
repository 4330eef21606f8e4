package org.apache.spark.sql.execution.python.accel

import org.apache.spark.api.python.ChainedPythonFunctions
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.PandasGroupUtils
import org.apache.spark.sql.types.StructType

/**
 * What Spark's runner needs to call Python functions.
 *
 * @param functions each chain of functions, and the id of its result
 * @param arguments for each chain, the offset and any keyword of each argument
 * @param schema the columns that are sent
 * @param artifacts the id of the session whose files the worker needs
 */
private[sql] final case class Call(
    functions: Seq[(ChainedPythonFunctions, Long)],
    evalType: Int,
    arguments: Seq[Seq[(Int, Option[String])]],
    isScalar: Boolean,
    isGrouped: Boolean,
    schema: StructType,
    timeZone: String,
    workerSettings: Map[String, String],
    metrics: Map[String, SQLMetric],
    artifacts: Option[String]) {
  def offsets: Array[Array[Int]] = arguments.map(_.map(_._1).toArray).toArray
}

private[sql] object GroupArguments {

  /** The columns that a function of groups gets, and the offsets that tell keys from data. */
  def apply(input: Seq[Attribute], keys: Seq[Attribute]): (Seq[Attribute], Seq[Int]) = {
    val (columns, offsets) = PandasGroupUtils.resolveArgOffsets(input, keys)
    (columns, offsets.toSeq)
  }
}
