package org.apache.spark.sql.accel.shim

/** The classes that Spark 4.0 moved to other packages. */
private[accel] object Moved {
  type Dataset[T] = org.apache.spark.sql.Dataset[T]
  type SparkSession = org.apache.spark.sql.SparkSession
  type HttpServletRequest = javax.servlet.http.HttpServletRequest
}
