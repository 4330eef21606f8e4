package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.unsafe.types.UTF8String

/**
 * Matches calls in which Spark evaluates a later argument first, and may then return without
 * evaluating the earlier ones. The engine goes from left to right, and could raise an error that
 * Spark skips. So each call is rewritten to an expression with an explicit short circuit.
 */
private[translate] object ShortCircuits {
  def unapply(e: Expression): Option[Expression] = {
    def alwaysNull = Literal(null, e.dataType)
    Some(e).collect {
      // StringLocate returns 0 for a null start position.
      case call @ StringLocate(_, _, start) if start.nullable && start.deterministic =>
        If(IsNull(start), Literal(0), call.copy(start = KnownNotNull(start)))
      // RoundBase returns null for a null scale.
      case call: RoundBase if call.right.eval() == null => alwaysNull
      // TruncInstant returns null for a unit that it does not support, as in trunc(d, 'hour').
      case call: TruncDate if isFinerThan(DateTimeUtils.MIN_LEVEL_OF_DATE_TRUNC, call) => alwaysNull
      case call: TruncTimestamp if isFinerThan(DateTimeUtils.MIN_LEVEL_OF_TIMESTAMP_TRUNC, call) =>
        alwaysNull
    }
  }

  /** Whether the call's unit is a constant that is finer than `level`, or is not a unit at all. */
  private def isFinerThan(level: Int, call: TruncInstant): Boolean = call.format.foldable &&
    DateTimeUtils.parseTruncLevel(call.format.eval().asInstanceOf[UTF8String]) < level
}
