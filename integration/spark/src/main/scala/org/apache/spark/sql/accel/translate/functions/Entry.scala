package org.apache.spark.sql.accel.translate.functions

import java.util.Locale

import org.apache.spark.sql.accel.shim.Fields
import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.catalyst.expressions.Expression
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

  /** Adds options whose translation may fail, with a reason like the `otherwise` of `when`. */
  def translating(more: T => Translated[Options]): Entry[T] = {
    def explained(e: T) = more(e).left.map(why => s"${FunctionNames.unsupported(e)} when $why")
    copy(guard = (e: T) => guard(e).flatMap(_ => explained(e).map(_ => ())))
      .options(more(_).getOrElse(Nil))
  }

  /** Has the calls that pass `test` imitate this build of Spark, or else leaves them to Spark. */
  def following(behaviour: Behaviour, test: T => Boolean = (_: T) => true): Entry[T] =
    when(e => !test(e) || behaviour.options.isDefined, Entry.UnknownBehaviour)
      .options(e => if (test(e)) behaviour.options.get else Nil)

  /**
   * Describes `source` as a call of the engine's function. `source` must be of the class, or call
   * the method, that this entry is for.
   */
  def describe(source: Expression): Translated[Call] = {
    val e = source.asInstanceOf[T]
    for {
      _ <- guard(e)
      options <- each(fieldsOf(e).toSeq.flatMap(Fields.of).filterNot(field => ignored(field._1))) {
        case (field, value) => option(e, field, value)
      }
    } yield Call(e, name, argumentsOf(e), options.flatten ++ optionsOf(e))
  }

  /**
   * The options that pass one field of `e` to the engine. The engine's function refuses an option
   * that it has not declared, so a field that Spark gains is never dropped.
   */
  private def option(e: T, field: String, value: Any): Translated[Options] = {
    def mode(ansi: Boolean) = Right(Seq("mode" -> (if (ansi) "ANSI" else "LEGACY")))
    def isChild(item: Any) = e.children.exists(_ eq item.asInstanceOf[AnyRef])
    (field, value) match {
      // These fields need no option: they are arguments, or the type of one or of the result.
      case (_, None) => Right(Nil)
      case (_, child: Expression) if isChild(child) => Right(Nil)
      case (_, items: Seq[_]) if items.forall(isChild) => Right(Nil)
      case (_, t: DataType) if (e +: e.children).exists(_.dataType.sameType(t)) => Right(Nil)

      case (_, Some(present)) => option(e, field, present)
      // Besides the mode, a NumericEvalContext says only how the result's type was chosen.
      case ("evalContext", context: Product) =>
        val rest = Fields.of(context).filter(_._1 != "allowDecimalPrecisionLoss")
        each(rest) { case (name, value) => option(e, name, value) }.map(_.flatten)
      case ("evalMode", evalMode) => Right(Seq("mode" -> evalMode.toString))
      case ("failOnError" | "ansiEnabled", ansi: Boolean) => mode(ansi)
      case ("nullOnOverflow", lenient: Boolean) => mode(!lenient)
      case ("timeZoneId", zone: String) => Right(Seq("timezone" -> zone))
      case ("escapeChar", escape) => Right(Seq("escape" -> escape.toString))
      case (_, _: Boolean | _: Int | _: Long | _: String) =>
        Right(Seq(field.replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT) -> value.toString))
      case _ => Left(s"the function $name has a property, $field, that Accel cannot translate")
    }
  }
}

private object Entry {
  val UnknownBehaviour = "this build of Spark computes it in a way that Accel does not imitate"
}
