package org.apache.spark.sql.execution.python.accel

import org.apache.spark.sql.types.DataType

/** What Spark's Python operators expect of a worker, before Spark 4.1. */
private[sql] object Protocol {

  /** Whether each group is an Arrow stream of limited batches, rather than one batch. */
  val StreamsGroups = false

  /** Fails if Spark's operator would refuse a batch with columns of the types `actual`. */
  def checkTypes(call: Call, expected: Seq[DataType], actual: Seq[DataType]): Unit = assert(
    !call.isScalar || expected == actual,
    s"Invalid schema from pandas_udf: expected ${expected.mkString(", ")}, " +
      s"got ${actual.mkString(", ")}")
}
