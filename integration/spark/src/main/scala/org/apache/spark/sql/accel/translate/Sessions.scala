package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.Max
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.{MergingSessionsExec, UpdatingSessionsExec}
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.types.{DoubleType, FloatType}

/**
 * Expresses the operators of `session_window` as window functions. Each row arrives with a window
 * of its own, sorted by key and start, and leaves with the window of its whole session:
 * {{{
 * window    latest earlier end   opens at   session
 * [0, 5)    null                 0          [0, 8)
 * [3, 8)    5                    null       [0, 8)
 * [9, 14)   8                    9          [9, 14)
 * }}}
 * That is all that `UpdatingSessionsExec` does. `MergingSessionsExec` also merges the aggregation
 * buffers of a session's rows, which is left to the final aggregate that always follows it.
 */
private[translate] object Sessions {

  /** A chain of operators that does the work of `op`, and ends in the child of `op`. */
  def expand(op: MergingSessionsExec): Translated[SparkPlan] =
    chain(op.groupingExpressions, op.sessionExpression, op.isStreaming, op.child)

  def expand(op: UpdatingSessionsExec): Translated[SparkPlan] =
    chain(op.groupingExpression, op.sessionExpression, op.isStreaming, op.child)

  private def chain(
      grouping: Seq[NamedExpression],
      window: NamedExpression,
      isStreaming: Boolean,
      child: SparkPlan): Translated[SparkPlan] = {
    val keys = grouping.map(_.toAttribute).filter(_.exprId != window.exprId)
    // Spark compares the keys by their bytes, and so tells -0.0 from 0.0.
    val hasFloats = keys.exists(_.dataType.existsRecursively(Set(FloatType, DoubleType)))
    for {
      _ <- refuseIf(isStreaming, "the sessions of a stream are merged with its state")
      _ <- refuseIf(hasFloats, "a session window with a FLOAT or DOUBLE key is not supported")
    } yield sessions(keys, window.toAttribute, child)
  }

  private def sessions(keys: Seq[Attribute], window: Attribute, child: SparkPlan): SparkPlan = {
    val (start, end) = (GetStructField(window, 0), GetStructField(window, 1))
    def latest(value: Expression, by: Seq[Attribute], upTo: Expression, rows: SparkPlan) = {
      val frame = SpecifiedWindowFrame(RowFrame, UnboundedPreceding, upTo)
      val call =
        WindowExpression(Max(value).toAggregateExpression(), WindowSpecDefinition(by, Nil, frame))
      WindowExec(Seq(Alias(call, "latest")()), by, Nil, rows)
    }
    val earlier = latest(end, keys, Literal(-1), child)
    val opensAt =
      If(LessThanOrEqual(start, earlier.output.last), Literal(null, start.dataType), start)
    val started = latest(opensAt, keys, CurrentRow, earlier)
    val ended = latest(end, keys :+ started.output.last, UnboundedFollowing, started)
    val session =
      CreateNamedStruct(
        Seq(Literal("start"), started.output.last, Literal("end"), ended.output.last))
    val columns = child.output.map { column =>
      if (column.exprId == window.exprId) Alias(session, column.name)() else column
    }
    ProjectExec(columns, ended)
  }
}
