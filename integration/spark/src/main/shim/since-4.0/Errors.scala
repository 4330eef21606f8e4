package org.apache.spark.sql.accel.shim

import java.io.FileNotFoundException

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.errors.QueryExecutionErrors

/** Spark's error conditions. The engine uses the names that they have since Spark 4.0. */
private[accel] object Errors {

  /** The error's condition, or null if it has none. */
  def condition(e: SparkThrowable): String = e.getCondition

  /** This Spark's name for a condition of the engine's. */
  def named(condition: String): String = condition

  def fileNotFound(uri: String, cause: FileNotFoundException): Throwable =
    QueryExecutionErrors.fileNotExistError(uri, cause)

  def isFileNotFound(e: SparkThrowable): Boolean = condition(e) == "FAILED_READ_FILE.FILE_NOT_EXIST"
}
