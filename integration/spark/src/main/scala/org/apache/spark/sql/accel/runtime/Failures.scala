package org.apache.spark.sql.accel.runtime

import java.io.{FileNotFoundException, IOException}

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.Failure
import io.accel.proto.Failure.Kind

import org.apache.spark._
import org.apache.spark.errors.SparkCoreErrors
import org.apache.spark.sql.accel.boundary.HostExpression
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.catalyst.expressions.{Expression, SupportQueryContext, Unevaluable}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.internal.SQLConf

/** Converts a failure that the sidecar reports into the exception that Spark would have thrown. */
private object Failures {
  private val Parameter = """<([\w-]+)>""".r
  private val Overflow = ".*OVERFLOW.*".r

  /**
   * Builds the exception that the task throws for `failure`.
   *
   * @param shortfall the bytes requested and granted in the last reservation that fell short
   */
  def toSpark(
      failure: Failure,
      fragment: Fragment,
      task: FragmentTask,
      shortfall: (Long, Long)): Throwable = {
    val message = failure.getMessage
    failure.getKind match {
      case Kind.KIND_QUERY =>
        val site = fragment.sites.lift(failure.getSite - 1)
        site.flatMap(raisedBy(_, failure)).getOrElse(fromCondition(failure, site))
      case Kind.KIND_OUT_OF_MEMORY =>
        SparkCoreErrors
          .outOfMemoryError(shortfall._1, shortfall._2)
          .initCause(new SparkException(message))
      case Kind.KIND_FETCH => task.fetchFailure(failure.getNode, failure.getBlock, message)
      case Kind.KIND_READ_FILE =>
        QueryExecutionErrors.cannotReadFilesError(new IOException(message), failure.getUri)
      case Kind.KIND_FILE_NOT_FOUND =>
        Errors.fileNotFound(failure.getUri, new FileNotFoundException(message))
      case Kind.KIND_IO => new IOException(message)
      case _ => SparkException.internalError(s"Accel's sidecar failed: $message")
    }
  }

  /** Evaluates Spark's own expression on the failing operands, to get Spark's exact exception. */
  private def raisedBy(site: Expression, failure: Failure): Option[Throwable] = site match {
    case _: Unevaluable | _: AggregateFunction => None
    case _ =>
      Try(
        new HostExpression(site, 0).evaluate(failure.getOperandsList.asScala.toSeq)).failed.toOption
  }

  /** Builds the exception from its error condition, when no expression of Spark can throw it. */
  private def fromCondition(failure: Failure, site: Option[Expression]): Throwable = {
    val condition = Errors.named(failure.getCondition)
    val template = Try(SparkThrowableHelper.errorReader.getMessageTemplate(condition))
    if (template.isFailure) {
      return SparkException.internalError(
        s"Accel's sidecar failed: $condition ${failure.getMessage}")
    }
    // Spark requires exactly the parameters that the condition's message template has.
    val parameters = Parameter
      .findAllMatchIn(template.get)
      .map(_.group(1))
      .map { name =>
        val default =
          if (name == "config" || name == "ansiConfig") s""""${SQLConf.ANSI_ENABLED.key}""""
          else if (name == "message") "overflow"
          else ""
        name -> failure.getParametersOrDefault(name, default)
      }
      .toMap
    val source =
      site.collect { case s: SupportQueryContext => s.getContextOrNull() }.filter(_ != null)
    val (context, summary) = (source.toArray[QueryContext], source.map(_.summary).mkString)
    failure.getCondition.takeWhile(_ != '.') match {
      case "DIVIDE_BY_ZERO" | "REMAINDER_BY_ZERO" | "INTERVAL_DIVIDED_BY_ZERO" |
          "NUMERIC_VALUE_OUT_OF_RANGE" | "NUMERIC_OUT_OF_SUPPORTED_RANGE" | Overflow() =>
        new SparkArithmeticException(condition, parameters, context, summary)
      case "CAST_INVALID_INPUT" if !parameters("targetType").matches(".*(DATE|TIME).*") =>
        new SparkNumberFormatException(condition, parameters, context, summary)
      case "CAST_INVALID_INPUT" | "CANNOT_PARSE_TIMESTAMP" | "DATETIME_FIELD_OUT_OF_BOUNDS" =>
        new SparkDateTimeException(condition, parameters, context, summary)
      case "INVALID_ARRAY_INDEX" | "INVALID_ARRAY_INDEX_IN_ELEMENT_AT" =>
        new SparkArrayIndexOutOfBoundsException(condition, parameters, context, summary)
      case "INCONSISTENT_BEHAVIOR_CROSS_VERSION" =>
        new SparkUpgradeException(condition, parameters, null)
      case "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION" =>
        new SparkIllegalArgumentException(condition, parameters, context, summary, null)
      case "FAILED_READ_FILE" => new SparkException(condition, parameters, null)
      case _ => new SparkRuntimeException(condition, parameters, null, context, summary)
    }
  }
}
