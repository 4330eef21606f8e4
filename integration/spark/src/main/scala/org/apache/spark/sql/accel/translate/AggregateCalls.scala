package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.functions.{Functions, OrderDependence}
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, RuntimeReplaceableAggregate}
import org.apache.spark.sql.catalyst.expressions.aggregate._

/**
 * Answers questions about a call of an aggregate function, from the function's line in
 * `AggregateFunctions`. Other code asks here, and does not test a function's class.
 */
private[accel] object AggregateCalls {

  /** How a call depends on the order of its rows, or `None` if its function is not declared. */
  def orderDependence(call: AggregateExpression): Option[OrderDependence] =
    call.aggregateFunction match {
      // Before optimization, a plan holds stand-ins such as any_value, which becomes first.
      case standIn: RuntimeReplaceableAggregate =>
        Some(standIn.replacement)
          .collect { case function: AggregateFunction => call.copy(aggregateFunction = function) }
          .flatMap(orderDependence)
      case function if TableFormats.call(function).isDefined => Some(OrderDependence.Independent)
      case function => Functions.declarationOf(function).map(_.dependenceOf(call))
    }

  /**
   * Whether the function returns an array of its input values, as `collect_list` does. Such a
   * function is declared with `AggregateEntry.listOfInput`.
   */
  def isListOfInput(function: AggregateFunction): Boolean =
    Functions.declarationOf(function).exists(_.isListOfInput)

  /** The arguments that the engine's function takes when it reads input rows. */
  private[translate] def arguments(function: AggregateFunction): Seq[Expression] =
    Functions.declarationOf(function).fold(function.children)(_.argumentsFor(function))

  /**
   * The arguments that follow the buffer's columns when the engine merges buffers. A serialized
   * buffer is a binary, whose type says nothing about the values inside. So the original arguments
   * are repeated after it, with a typed null in place of each one that is not a constant.
   */
  private[translate] def afterBuffer(function: AggregateFunction): Seq[Expression] =
    function match {
      case _: TypedImperativeAggregate[_] =>
        arguments(function).map(e => if (e.foldable) e else Literal(null, e.dataType))
      case _ => Nil
    }

  /**
   * The named options that the function's line in `AggregateFunctions` adds to a call. They come in
   * addition to the options made from the fields of Spark's class.
   */
  private[translate] def options(function: AggregateFunction): Seq[(String, String)] =
    Functions.declarationOf(function).toSeq.flatMap(_.optionsFor(function))
}
