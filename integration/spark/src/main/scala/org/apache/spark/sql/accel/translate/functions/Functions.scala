package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction

/** Looks up Spark expressions in all the function tables. */
private[accel] object Functions {

  /**
   * A table that names a class which this build of Spark lacks is left out. If other code calls a
   * table's methods, its entries are lazy, so that the methods work all the same.
   */
  private val tables: Seq[FunctionTable] = Seq[() => FunctionTable](
    () => VersionFunctions,
    () => CoreFunctions,
    () => AggregateFunctions,
    () => CastFunctions,
    () => CollectionFunctions,
    () => DatetimeFunctions,
    () => HashFunctions,
    () => JsonFunctions,
    () => CsvReadingFunctions,
    () => MathFunctions,
    () => PrintFunctions,
    () => TextFunctions,
    () => VariantFunctions,
    () => WindowFunctions
  ).filter(table => Guard.linked(Right(table().entries)).isRight).map(_())

  private val entries: Map[Key, Seq[Entry[_]]] = tables.map(_.entries).reduce(_ ++ _).groupBy(_.key)

  private val aggregates: Map[Class[_], AggregateEntry[_ <: AggregateFunction]] =
    tables.map(_.aggregates).reduce(_ ++ _).map(entry => entry.entry.key.owner -> entry).toMap

  /** The classes of Spark's whose expressions or methods have an entry. */
  def classes: Set[Class[_]] = entries.keySet.map(_.owner)

  private[translate] def declarationOf(
      function: AggregateFunction): Option[AggregateEntry[_ <: AggregateFunction]] =
    aggregates.get(function.getClass)

  /**
   * The engine's names for all its functions, which `spark.accel.disabledFunctions` accepts. CASE
   * and IN are added, because Substrait has forms of its own for them and no table lists them.
   */
  lazy val names: Set[String] = entries.values.flatten.map(_.name).toSet + "case" + "in"

  /**
   * The engine's functions that a name in `spark.accel.disabledFunctions` refers to. The name may
   * be the engine's own, or one of Spark's aliases, such as `ucase` for `upper`.
   */
  def named(name: String): Seq[String] =
    if (names(name)) Seq(name)
    else {
      val expression = FunctionRegistry.expressions.get(name).map(_._1.getClassName)
      entries.values.flatten.filter(e => expression.contains(e.key.owner.getName)).map(_.name).toSeq
    }

  /** The engine's name for the function of the Spark class or method that `key` identifies. */
  private[functions] def nameOf(key: Key): Option[String] = entries.get(key).map(_.head.name)

  /** Describes `e` as a call of one of the engine's functions, or says why it is not one. */
  private[translate] def describe(e: Expression): Translated[Call] = Guard.linked {
    val attempts = entries.getOrElse(Key.of(e), Nil).map(_.describe(e))
    attempts
      .find(_.isRight)
      .orElse(attempts.headOption)
      .orElse(PrintFunctions.line(e))
      .orElse(TableFormats.call(e).map(Right(_)))
      .getOrElse(Left(FunctionNames.unsupported(e)))
  }
}
