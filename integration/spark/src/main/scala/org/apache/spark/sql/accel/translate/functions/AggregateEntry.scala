package org.apache.spark.sql.accel.translate.functions

import scala.collection.compat._

import org.apache.spark.sql.accel.translate.functions.OrderDependence.Incidental
import org.apache.spark.sql.catalyst.expressions.{Expression, SortOrder}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction}

/**
 * The declaration of the aggregate function `T`: how it is translated, and what the planner may
 * assume about it. By default its children are the call's arguments, its other fields are the
 * call's options (see `Entry`), and the planner assumes nothing.
 */
private[translate] final case class AggregateEntry[T <: AggregateFunction](
    entry: Entry[T],
    dependenceOf: AggregateExpression => OrderDependence,
    argumentsOf: T => Seq[Expression] = (function: T) => function.children,
    optionsOf: T => Options = (_: T) => Nil,
    isListOfInput: Boolean = false) {

  /** Chooses the call's arguments, if they are not simply the function's children. */
  def arguments(choose: T => Seq[Expression]): AggregateEntry[T] = copy(argumentsOf = choose)

  /** Adds options, for what the engine needs to know besides the function's fields. */
  def options(more: T => Options): AggregateEntry[T] =
    copy(optionsOf = (function: T) => optionsOf(function) ++ more(function))

  /** Adds one option, whose text is the value's `toString`. */
  def option(name: String, value: T => Any): AggregateEntry[T] =
    options(function => Seq(name -> value(function).toString))

  /** Leaves out fields that do not affect the result, or that are passed on in another way. */
  def ignoring(fields: String*): AggregateEntry[T] = copy(entry = entry.ignoring(fields: _*))

  /** Translates only the calls that pass `test`; see `Entry.when`. */
  def when(test: T => Boolean, otherwise: String): AggregateEntry[T] =
    copy(entry = entry.when(test, otherwise))

  /** Has the calls that pass `test` imitate this build of Spark; see `Entry.following`. */
  def following(behaviour: Behaviour, test: T => Boolean = (_: T) => true): AggregateEntry[T] =
    copy(entry = entry.following(behaviour, test))

  /**
   * Declares that, in the calls that pass `test`, the order of the rows changes the result only in
   * ways that nobody relies on, such as rounding (`OrderDependence.Incidental`).
   */
  def incidentalIf(test: T => Boolean): AggregateEntry[T] =
    incidentalFor(call => test(call.aggregateFunction.asInstanceOf[T]))

  /**
   * Declares that nobody relies on the order of a call's rows (`OrderDependence.Incidental`) if the
   * call's FILTER clause passes `test`.
   */
  def incidentalIfFilter(test: Expression => Boolean): AggregateEntry[T] =
    incidentalFor(_.filter.exists(test))

  /**
   * Declares that the result is an array of input values, and that aggregating the elements of
   * several such arrays gives the result for all of their rows. The rewrite
   * `CollectListAsArrays` relies on this.
   */
  def listOfInput: AggregateEntry[T] = copy(isListOfInput = true)

  /** A sort key of a WITHIN GROUP clause is passed as its expression. */
  def argumentsFor(function: AggregateFunction): Seq[Expression] =
    argumentsOf(function.asInstanceOf[T]).map {
      case key: SortOrder => key.child
      case argument => argument
    }

  /** The directions of any sort keys go in the option that the engine's `Binder.SortKeys` reads. */
  def optionsFor(function: AggregateFunction): Options = {
    val directions = function.children.collect { case key: SortOrder =>
      s"${key.direction.sql} ${key.nullOrdering.sql}"
    }
    optionsOf(function.asInstanceOf[T]) ++
      Option.when(directions.nonEmpty)("order_by" -> directions.mkString(","))
  }

  private def incidentalFor(test: AggregateExpression => Boolean): AggregateEntry[T] =
    copy(dependenceOf = call => if (test(call)) Incidental else dependenceOf(call))
}
