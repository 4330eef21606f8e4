package org.apache.spark.sql.accel.translate.functions

import java.util.Locale

import org.apache.spark.sql.accel.shim.{Expressions, Timestamps}
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, InvokeLike, StaticInvoke}
import org.apache.spark.sql.connector.catalog.functions.BoundFunction
import org.apache.spark.sql.execution.aggregate.{ScalaAggregator, ScalaUDAF}

/**
 * Names an expression for a fallback reason: as SQL spells it, and never by a class name.
 *
 * `prettyName` is not enough. Spark's optimizer replaces many functions (`RuntimeReplaceable`) with
 * a call of a JVM method, and keeps no record of the original. For example, `aes_encrypt` reaches
 * the physical plan as a `StaticInvoke` of `ExpressionImplUtils.aesEncrypt`. The SQL name is
 * recovered by looking up the names of the method and of its class in Spark's function registry.
 */
private[accel] object FunctionNames {

  /** The reason to leave `e` to Spark, such as "the function cot is not supported". */
  def unsupported(e: Expression): String = s"${describe(e)} is not supported"

  /** A phrase that names `e`, such as "the function cot" or "the operator %". */
  def describe(e: Expression): String = e match {
    // Use only the name that the user registered. Without one, the `name` method of these three
    // classes may give the name of the user's class.
    case aggregate: ScalaAggregator[_, _, _] => userDefined(aggregate.aggregatorName)
    case aggregate: ScalaUDAF => userDefined(aggregate.udafName)
    case udf: ScalaUDF => userDefined(udf.udfName)
    case udf: UserDefinedExpression => userDefined(Some(udf.name))
    // The functions of a DataSource V2 catalog.
    case call: StaticInvoke if Expressions.catalogFunction(call).isDefined =>
      function(Expressions.catalogFunction(call).get)
    case call: Invoke if catalogFunction(call).isDefined => function(catalogFunction(call).get.name)
    case operator: BinaryOperator if !operator.sqlOperator.head.isLetter =>
      s"the operator ${operator.sqlOperator}"
    case _: Cast => function("cast")
    case _ => sqlName(e).fold(internal(e))(function)
  }

  /** The name of the built-in SQL function that `e` is, or that Spark replaced with `e`. */
  def sqlName(e: Expression): Option[String] = e match {
    case TryEval(call) =>
      written(e)
        .filter(_.startsWith("try_"))
        .orElse(sqlName(call).flatMap(name => lookUp(s"try_$name")))
    case _ => usualName(e).map(name => written(e).filter(isFormOf(_, name)).getOrElse(name))
  }

  private def usualName(e: Expression): Option[String] = e match {
    case call: StaticInvoke => ofMethod(Key.of(e).owner, call.functionName).map(orTry(_, call))
    case call: Invoke => ofMethod(Key.of(e).owner, call.functionName)
    case _ => lookUp(e.prettyName).orElse(ofClass(e.getClass))
  }

  private def ofMethod(owner: Class[_], method: String): Option[String] =
    Irregular
      .get(method)
      .orElse(Functions.nameOf(Key(owner, method)).flatMap(lookUp))
      .orElse(ofClass(owner))
      .orElse(lookUp(method))

  /** Spark names a function's evaluator after the function: `XPathIntEvaluator` for `XPathInt`. */
  private def ofClass(owner: Class[_]): Option[String] = {
    val name = owner.getSimpleName.stripSuffix("$").stripSuffix("Evaluator")
    lookUp(name).orElse(byClass.get(name)).orElse(Irregular.get(name))
  }

  /**
   * The function whose name stands in the SQL text at the position that `e` was parsed from. It
   * serves only to choose among related names, because an expression that Spark's optimizer
   * substituted may carry the position of an enclosing call.
   */
  private def written(e: Expression): Option[String] =
    for {
      text <- e.origin.sqlText
      start <- e.origin.startIndex
      name <- lookUp(text.slice(start, start + 64).takeWhile(c => c.isLetterOrDigit || c == '_'))
    } yield name

  /** Whether `other` is the `try_` form of the function `name`, or an alias of it. */
  private def isFormOf(other: String, name: String): Boolean = {
    def builtBy(function: String) = FunctionRegistry.expressions(function)._1.getClassName
    other == s"try_$name" ||
    FunctionRegistry.expressions.contains(name) && builtBy(other) == builtBy(name)
  }

  /** Some functions share a method with their `try_` form, whose last argument is `false`. */
  private def orTry(name: String, call: StaticInvoke): String =
    if (call.arguments.lastOption.contains(Literal.FalseLiteral))
      lookUp(s"try_$name").getOrElse(name)
    else name

  /** The SQL functions behind methods and expression classes whose names do not give them away. */
  private val Irregular = Map(
    "isValid" -> "is_valid_utf8",
    "makeValid" -> "make_valid_utf8",
    "getSentences" -> "sentences",
    "getSparkVersion" -> "version",
    "binarySearch" -> "array_binary_search",
    "getHoursOfTime" -> "hour",
    "getMinutesOfTime" -> "minute",
    "getSecondsOfTime" -> "second",
    "getSecondsOfTimeWithFraction" -> "extract",
    "ToTimeParser" -> "to_time",
    "StringSplitSQL" -> "split_part"
  )

  /** Finds a registered function, whatever the case and underscores: aesEncrypt is aes_encrypt. */
  private def lookUp(name: String): Option[String] = byLetters.get(letters(name))

  private def letters(name: String) = name.replace("_", "").toLowerCase(Locale.ROOT)

  private lazy val byLetters: Map[String, String] =
    FunctionRegistry.expressions.keys.map(name => letters(name) -> name).toMap

  /** The registered functions, by the simple name of their expression class. */
  private lazy val byClass: Map[String, String] =
    FunctionRegistry.expressions.toSeq
      .sortBy(_._1)
      .map { case (name, (info, _)) =>
        info.getClassName.split('.').last -> name
      }
      .toMap

  private def catalogFunction(call: Invoke): Option[BoundFunction] =
    Some(call.targetObject).collect { case Literal(bound: BoundFunction, _) => bound }

  private def function(name: String) = s"the function $name"

  private def userDefined(name: Option[String]) =
    name.fold("an unnamed user-defined function")(function)

  /** Describes an expression that SQL has no name for. `MakeDecimal` becomes "make decimal". */
  private def internal(e: Expression): String = {
    def words(name: String) =
      name.replaceAll("([a-z0-9])([A-Z])", "$1 $2").replace('_', ' ').toLowerCase(Locale.ROOT)
    e match {
      case call: StaticInvoke => s"Spark's internal operation '${words(call.functionName)}'"
      case _: TryEval => "a try_ function, such as try_add of an interval,"
      case _: Timestamps.AddInterval | _: DateAddInterval => "adding an interval to a time"
      case _: InvokeLike => "a call of Scala or Java code, such as a typed Dataset's lambda,"
      case _ => s"Spark's internal operation '${words(e.nodeName)}'"
    }
  }
}
