package org.apache.spark.sql.accel.runtime

import scala.collection.compat._

import org.apache.spark.SparkThrowable
import org.apache.spark.memory.SparkOutOfMemoryError
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.sidecar.SidecarLostException

/**
 * Decides whether a failure deserves a rescue. It does if plain Spark might not have failed, as
 * after a crash of the sidecar. It does not if the cause is clearly the user's, such as a UDF that
 * throws.
 */
private object RescueCause {

  /**
   * The most characters of a failure's description to send to the driver. The limit is generous
   * because the driver must redact the text before shortening it: a cut secret may not be matched.
   */
  private val MaxLength = 64 << 10

  /**
   * The SQLSTATE classes of errors that one row's values cause: data exceptions, duplicate map keys
   * and `raise_error`. They deserve a rescue because Spark might never have evaluated that row. A
   * UDF's exception is in none of these classes.
   */
  private val RowErrors = Seq("22", "23", "P0")

  /**
   * A one-line description of the failure, or None if it deserves no rescue.
   *
   * @param fromSidecar whether the sidecar reported it, as opposed to JVM code that served a
   *   request
   */
  def of(failure: Throwable, fromSidecar: Boolean): Option[String] = failure match {
    case _: SidecarLostException => Some(firstLine(failure))
    case e: SparkOutOfMemoryError => Some(firstLine(Option(e.getCause).getOrElse(e)))
    case e: SparkThrowable if Errors.isFileNotFound(e) => None
    // Report only the error condition, because the message would quote the row's values.
    case e: SparkThrowable if RowErrors.exists(String.valueOf(e.getSqlState).startsWith) =>
      Some(s"a row raised ${Errors.condition(e)}, and Spark might never evaluate that row")
    case e: SparkThrowable if e.isInternalError => Some(firstLine(failure))
    case _ => Option.when(fromSidecar)(firstLine(failure))
  }

  private def firstLine(failure: Throwable): String =
    Option(failure.getMessage).getOrElse(failure.toString).takeWhile(_ != '\n').take(MaxLength)
}
