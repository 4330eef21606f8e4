package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.VersionSupport
import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.{Expression, UserDefinedExpression}

/** Looks expressions up in the tables of all families. */
private[accel] object Functions {
  private val entries: Map[Key, Seq[Entry[_]]] = Seq(
    CoreFunctions,
    AggregateFunctions,
    CastFunctions,
    CollectionFunctions,
    DatetimeFunctions,
    HashFunctions,
    JsonFunctions,
    MathFunctions,
    TextFunctions,
    WindowFunctions
  ).flatMap[Entry[_]](_.entries).groupBy(_.key)

  /** The engine's names for all the functions. Two of them are not calls in Substrait. */
  lazy val names: Set[String] = entries.values.flatten.map(_.name).toSet + "case" + "in"

  /** The engine's functions that `name` means: its own name for one, or an alias of Spark's. */
  def named(name: String): Seq[String] =
    if (names(name)) Seq(name)
    else {
      val expression = FunctionRegistry.expressions.get(name).map(_._1.getClassName)
      entries.values.flatten.filter(e => expression.contains(e.key.owner.getName)).map(_.name).toSeq
    }

  /** What the user calls `e`. */
  def label(e: Expression): String = e match {
    case udf: UserDefinedExpression => udf.name
    case _ =>
      val key = Key.of(e)
      if (key.method.isEmpty) e.prettyName
      else s"${key.owner.getSimpleName.stripSuffix("$")}.${key.method}"
  }

  /** The call that `e` is. */
  private[translate] def describe(e: Expression): Translated[Call] = {
    val attempts = entries.getOrElse(Key.of(e), Nil).map(_.describe(e))
    VersionSupport
      .obstacle(e)
      .map(Left(_))
      .orElse(attempts.find(_.isRight))
      .orElse(attempts.headOption)
      .getOrElse(Left(s"the function ${label(e)} is not supported"))
  }
}
