package org.apache.spark.sql.accel.shim

/** The classes that Spark 4.0 moved to other packages. */
private[accel] object Moved {
  type Dataset[T] = org.apache.spark.sql.classic.Dataset[T]
  type SparkSession = org.apache.spark.sql.classic.SparkSession
  type HttpServletRequest = jakarta.servlet.http.HttpServletRequest
}
