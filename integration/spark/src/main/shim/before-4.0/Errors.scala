package org.apache.spark.sql.accel.shim

import java.io.FileNotFoundException

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.errors.QueryExecutionErrors

/** Spark's error conditions, which Spark 3.5 calls error classes. */
private[accel] object Errors {

  /**
   * Spark 3.5's names for the conditions of aggregates and joins. A scalar function needs no entry,
   * because Spark's own expression raises its errors.
   */
  private val Renamed = Map(
    "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION" -> "INTERVAL_ARITHMETIC_OVERFLOW",
    "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION" -> "_LEGACY_ERROR_TEMP_2013",
    "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION" -> "NUMERIC_VALUE_OUT_OF_RANGE"
  )

  /** The error's condition, or null if it has none. */
  def condition(e: SparkThrowable): String = e.getErrorClass

  /** This Spark's name for a condition of the engine's. */
  def named(condition: String): String = Renamed.getOrElse(condition, condition)

  def fileNotFound(uri: String, cause: FileNotFoundException): Throwable =
    QueryExecutionErrors.readCurrentFileNotFoundError(cause)

  def isFileNotFound(e: SparkThrowable): Boolean = e.isInstanceOf[FileNotFoundException]
}
