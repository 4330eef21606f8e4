package org.apache.spark.sql.accel.translate

import java.util.regex.Pattern

import scala.util.Try

import org.apache.spark.sql.accel.translate.functions.{
  FunctionNames,
  JsonFunctions,
  VersionFunctions
}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator
import org.apache.spark.sql.catalyst.util.StringUtils
import org.apache.spark.sql.types.DataType
import org.apache.spark.unsafe.types.UTF8String

/**
 * Matches calls for which Spark's result depends on more than the values of the arguments, for
 * example on the code that Spark generates around the call. Neither the engine nor a host
 * expression can reproduce that, so the whole operator stays on Spark. A match gives the reason.
 */
private[translate] object SparkOnlyCalls {
  def unapply(e: Expression): Option[String] = Some(e).collect {
    case _ if JsonFunctions.printsNestedKeys(e) =>
      "to_json of a map whose keys are structs, arrays or maps is not supported, because the " +
        "text that Spark prints for such a key depends on how Spark stores it"
    case _ if VersionFunctions.uncheckedArgument(e).exists(mayBeStale) =>
      s"${FunctionNames.describe(e)} is given a CASE that may be null. Spark then uses the value " +
        "of an earlier row, which Accel cannot reproduce"
    case UncheckedIndex(array, index) if array.nullable || index.exists(_.isInstanceOf[CaseWhen]) =>
      "Spark takes this element of an array to be never null, although the array or the index " +
        "may be. It then uses the value of an earlier row, which Accel cannot reproduce"
    // ArrayJoin.doGenCode starts with the result marked as null if any argument is nullable, but
    // clears the mark only if the array or the delimiter is nullable. A caller such as concat_ws
    // may use the value all the same.
    case ArrayJoin(array, delimiter, Some(replacement))
        if replacement.nullable && !array.nullable && !delimiter.nullable =>
      "only the third argument of array_join may be null. Spark then computes a value but marks " +
        "it as null, which Accel cannot reproduce"
    // For a null threshold, Levenshtein.doGenCode gives null and Levenshtein.eval uses 0. Spark
    // turns to its interpreter when the code for any expression of the operator fails to compile
    // (CodeGeneratorWithInterpretedFallback), which cannot be known during planning.
    case Levenshtein(_, _, Some(threshold)) if threshold.nullable =>
      "the threshold of levenshtein may be null, and Spark's result for a null threshold depends " +
        "on whether Spark compiles or interprets this operator"
    case _ if hasMalformedPattern(e) =>
      "a LIKE or RLIKE pattern is malformed, and only Spark knows whether it reports that before " +
        "it reads any row"
  }

  /**
   * Whether `e` has a constant pattern that is not valid. `Like` and `RLike` compile such a pattern
   * when code is generated, which fails even for an empty input, but their interpreted form
   * compiles it at the first row.
   */
  private def hasMalformedPattern(e: Expression): Boolean = {
    def misusesEscape(pattern: UTF8String, escape: Char) =
      pattern != null && Try(StringUtils.escapeLikeRegex(pattern.toString, escape)).isFailure
    e match {
      case Like(_, Literal(pattern: UTF8String, _), escape) => misusesEscape(pattern, escape)
      case RLike(_, Literal(pattern: UTF8String, _)) =>
        Try(Pattern.compile(pattern.toString)).isFailure
      case LikeAny(_, patterns) => patterns.exists(misusesEscape(_, '\\'))
      case LikeAll(_, patterns) => patterns.exists(misusesEscape(_, '\\'))
      case NotLikeAny(_, patterns) => patterns.exists(misusesEscape(_, '\\'))
      case NotLikeAll(_, patterns) => patterns.exists(misusesEscape(_, '\\'))
      case _ => false
    }
  }

  /**
   * Whether generated code that ignores the null flag of `item` may see a stale value. A null CASE
   * of a non-primitive type leaves the value of an earlier row in its result variable.
   */
  private def mayBeStale(item: Expression): Boolean =
    item.nullable && !CodeGenerator.isPrimitiveType(item.dataType) && item.exists {
      case choice: CaseWhen =>
        choice.nullable && DataType.equalsIgnoreNullability(choice.dataType, item.dataType)
      case _ => false
    }
}
