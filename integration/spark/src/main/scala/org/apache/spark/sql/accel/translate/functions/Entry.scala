package org.apache.spark.sql.accel.translate.functions

import java.util.Locale

import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.catalyst.expressions.{Expression, NumericEvalContext}
import org.apache.spark.sql.types.DataType

/**
 * One entry of a function table: how Spark expressions of class `T` become calls of the engine's
 * function `name`.
 *
 * @param fieldsOf the case class whose fields become the call's options
 * @param guard fails with a reason for an expression that this entry must not translate
 */
private[functions] final case class Entry[T <: Expression](
    key: Key,
    name: String,
    argumentsOf: T => Seq[Expression],
    fieldsOf: T => Option[Product],
    ignored: Set[String] = Set.empty[String],
    optionsOf: T => Options = (_: T) => Nil,
    guard: T => Translated[Unit] = (_: T) => Right(())) {

  /**
   * Chooses the call's arguments, if they are not simply the expression's children. Spark must be
   * able to evaluate the call again from their values (see `Call.overArguments`). So each must be a
   * literal or a descendant of the expression (the same object, not a copy), and together they must
   * cover every column that the expression reads.
   */
  def arguments(choose: T => Seq[Expression]): Entry[T] = copy(argumentsOf = choose)

  /** Adds options, such as the session's settings. */
  def options(more: T => Options): Entry[T] = copy(optionsOf = (e: T) => optionsOf(e) ++ more(e))

  /**
   * Names fields that need no option: they do not affect the answer, or are passed in another way.
   */
  def ignoring(fields: String*): Entry[T] = copy(ignored = ignored ++ fields)

  /**
   * Translates only expressions that pass `test`, which runs before the arguments and options are
   * computed. The others get the reason "the function f is not supported when `otherwise`".
   */
  def when(test: T => Boolean, otherwise: String): Entry[T] =
    copy(guard = (e: T) =>
      guard(e).flatMap(_ => refuseIf(!test(e), s"${FunctionNames.unsupported(e)} when $otherwise")))

  /**
   * Describes `source` as a call of the engine's function. `source` must be of the class, or call
   * the method, that this entry is for.
   */
  def describe(source: Expression): Translated[Call] = {
    val e = source.asInstanceOf[T]
    val fields = fieldsOf(e).toSeq.flatMap(p => p.productElementNames.zip(p.productIterator))
    for {
      _ <- guard(e)
      options <- each(fields.filterNot(field => ignored(field._1)))((option _).tupled)
    } yield Call(e, name, argumentsOf(e), options.flatten ++ optionsOf(e))
  }

  /** The option, if any, that passes one field of an expression to the engine. */
  private def option(field: String, value: Any): Translated[Option[(String, String)]] = {
    def mode(ansi: Boolean) = Right(Some("mode" -> (if (ansi) "ANSI" else "LEGACY")))
    (field, value) match {
      // These fields need no option: they are arguments, or are part of the result's type.
      case (_, _: Expression | _: DataType | None) => Right(None)
      case (_, items: Seq[_]) if items.forall(_.isInstanceOf[Expression]) => Right(None)

      case (_, Some(present)) => option(field, present)
      case (_, context: NumericEvalContext) => option("evalMode", context.evalMode)
      case ("evalMode", evalMode) => Right(Some("mode" -> evalMode.toString))
      case ("failOnError" | "ansiEnabled", ansi: Boolean) => mode(ansi)
      case ("nullOnOverflow", lenient: Boolean) => mode(!lenient)
      case ("timeZoneId", zone: String) => Right(Some("timezone" -> zone))
      case ("escapeChar", escape) => Right(Some("escape" -> escape.toString))
      case (_, _: Boolean | _: Int | _: Long | _: String) =>
        Right(Some(field.replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT) -> value.toString))
      case _ => Left(s"the function $name has a property, $field, that Accel cannot translate")
    }
  }
}
