package org.apache.spark.sql.accel.translate.functions

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, StaticInvoke}
import org.apache.spark.sql.internal.SQLConf

/**
 * A table of functions. For example:
 * {{{
 * plain[Year]("year"),
 * static[ExpressionImplUtils]("isLuhnNumber", "luhn_check"),
 * invoked[ParseUrlEvaluator]("parse_url"),
 * plain[Sha2]("sha2").when(_.right.foldable, "its length is not a constant"),
 * plain[Conv]("conv").options(_ => Seq("flag" -> SQLConf.get.someFlag.toString))
 * }}}
 * If several entries, in any tables, are for the same class, the first whose `when` tests pass is
 * used.
 */
private[functions] trait FunctionTable {
  def entries: Seq[Entry[_]]

  /** The aggregate functions among the entries, with what else is declared about them. */
  def aggregates: Seq[AggregateEntry[_ <: AggregateFunction]] = Nil

  protected def aggregate[T <: AggregateFunction: ClassTag](
      name: String,
      dependence: OrderDependence = OrderDependence.Full): AggregateEntry[T] =
    AggregateEntry[T](
      plain[T](name).ignoring("mutableAggBufferOffset", "inputAggBufferOffset"),
      _ => dependence)

  /** The value of a boolean setting, or `otherwise` on a release that does not have it. */
  protected def setting(key: String, otherwise: Boolean): Boolean =
    SparkSettings.get(SQLConf.get, key).fold(otherwise)(_.toBoolean)

  /**
   * An entry for an ordinary expression class. The expression's children become the call's
   * arguments, and its other fields become options.
   */
  protected def plain[T <: Expression: ClassTag](name: String): Entry[T] =
    Entry[T](Key(classTag[T].runtimeClass), name, _.children, Some(_))

  /**
   * An entry for a function that Spark replaces with a `StaticInvoke` of a method of `C`. For a
   * Scala object `X`, `C` is `X.type`.
   */
  protected def static[C: ClassTag](method: String, name: String): Entry[StaticInvoke] =
    Entry[StaticInvoke](Key(classTag[C].runtimeClass, method), name, _.arguments, _ => None)

  /**
   * An entry for a function that Spark replaces with an `Invoke` on a constant evaluator object of
   * class `E`. If `E` is a case class, its fields become options.
   */
  protected def invoked[E: ClassTag](name: String, method: String = "evaluate"): Entry[Invoke] =
    Entry[Invoke](
      Key(classTag[E].runtimeClass, method),
      name,
      _.arguments,
      invoke => Some(evaluator[Any](invoke)).collect { case fields: Product => fields })

  /**
   * The constant object whose method `invoke` calls, such as a `ParseUrlEvaluator`. The expression
   * must match an entry that was made with the method `invoked`.
   */
  protected def evaluator[E](invoke: Invoke): E =
    invoke.targetObject.asInstanceOf[Literal].value.asInstanceOf[E]
}

/**
 * The key under which an entry is looked up: the class of an expression, or for a `StaticInvoke` or
 * an `Invoke`, the class and the name of the method that it calls.
 */
private[functions] final case class Key(owner: Class[_], method: String = "")

private[functions] object Key {
  def of(e: Expression): Key = e match {
    case invoke: StaticInvoke => Key(invoke.staticObject, invoke.functionName)
    case invoke: Invoke =>
      invoke.targetObject match {
        case Literal(evaluator: AnyRef, _) => Key(evaluator.getClass, invoke.functionName)
        case _ => Key(e.getClass)
      }
    case _ => Key(e.getClass)
  }
}
