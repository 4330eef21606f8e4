package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.{GroupLimit, WindowOptions}
import io.substrait.proto.{ConsistentPartitionWindowRel, Rel}
import io.substrait.proto.ConsistentPartitionWindowRel.WindowRelFunction
import io.substrait.proto.Expression.WindowFunction.{Bound, BoundsType}

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.shim.{SparkSettings, Timestamps}
import org.apache.spark.sql.accel.translate.functions.{Call, Functions}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * Translates `WindowExec`, and the `WindowGroupLimitExec` that Spark puts below it for a filter
 * such as `rank() <= 3`. Spark's plan has already sorted the input of both.
 */
private[translate] object Windows {
  private val SegmentTree = "spark.sql.window.segmentTree.enabled"

  def translate(writer: PlanWriter, window: WindowExec, input: Rel): Translated[Rel] = {
    val scope = new Scope(writer, window.child.output)
    val calls = window.windowExpression.flatMap(_.collect { case w: WindowExpression => w })
    val frames = calls.map(_.windowSpec.frameSpecification.asInstanceOf[SpecifiedWindowFrame])
    val order = if (frames.flatMap(rangeOffsets).isEmpty) window.orderSpec else widened(window)

    def values(edge: SpecifiedWindowFrame => Expression) =
      each(frames.indices.filter(i => rangeOffsets(frames(i)).contains(edge(frames(i))))) { i =>
        valueAt(window.orderSpec.head, edge(frames(i)))
          .flatMap(scope.expression)
          .map(Int.box(i) -> _)
      }.map(_.toMap.asJava)

    for {
      // With a segment tree Spark merges partial buffers, which round and overflow differently.
      _ <- refuseIf(SparkSettings.isTrue(window.conf, SegmentTree), s"$SegmentTree is true")
      partition <- scope.expressions(window.partitionSpec)
      sorts <- scope.sortFields(order)
      functions <- each(calls.indices)(i => function(writer, scope, calls(i), frames(i)))
      lower <- values(_.lower)
      upper <- values(_.upper)
      options = WindowOptions.newBuilder().putAllLowerValues(lower).putAllUpperValues(upper)
      rel = ConsistentPartitionWindowRel
        .newBuilder()
        .setInput(input)
        .addAllPartitionExpressions(partition.asJava)
        .addAllSorts(sorts.asJava)
        .addAllWindowFunctions(functions.asJava)
        .setAdvancedExtension(Rels.enhancement(options.build()))
      result <- results(writer, window, calls, Rel.newBuilder().setWindow(rel).build())
    } yield result
  }

  def groupLimit(writer: PlanWriter, op: WindowGroupLimitExec, input: Rel): Translated[Rel] = {
    val scope = new Scope(writer, op.child.output)
    for {
      rank <- Functions.describe(op.rankLikeFunction)
      partition <- scope.expressions(op.partitionSpec)
      order <- scope.sortFields(op.orderSpec)
    } yield {
      val limit = GroupLimit.newBuilder().setFunction(rank.name).setLimit(op.limit.toLong)
      val ordered = limit.addAllPartition(partition.asJava).addAllOrder(order.asJava)
      Rels.extension(input, ordered.build())
    }
  }

  /**
   * The window relation appends one column for each window call. If the operator's results are
   * expressions over those calls, such as `rank() OVER w + 1`, this adds a projection for them.
   */
  private def results(
      writer: PlanWriter,
      window: WindowExec,
      calls: Seq[Expression],
      rel: Rel): Translated[Rel] =
    if (window.windowExpression.map(_.children) == calls.map(Seq(_))) Right(rel)
    else {
      val values = calls.map(call => AttributeReference("call", call.dataType)())
      val results = window.windowExpression.map(_.transformDown { case call: WindowExpression =>
        values(calls.indexOf(call))
      })
      val columns = window.child.output
      Operators.project(writer, rel, columns ++ values, columns ++ results)
    }

  private def function(
      writer: PlanWriter,
      scope: Scope,
      call: WindowExpression,
      frame: SpecifiedWindowFrame): Translated[WindowRelFunction] =
    for {
      described <- describe(call.windowFunction)
      arguments <- scope.ofArguments(call.windowFunction).expressions(described.arguments)
      result <- Types.toProto(call.dataType)
    } yield {
      val rows = frame.frameType == RowFrame
      WindowRelFunction
        .newBuilder()
        .setFunctionReference(writer.anchor(described.name))
        .addAllArguments(Scope.functionArguments(arguments))
        .addAllOptions(Scope.functionOptions(described.options))
        .setOutputType(result)
        .setBoundsType(if (rows) BoundsType.BOUNDS_TYPE_ROWS else BoundsType.BOUNDS_TYPE_RANGE)
        .setLowerBound(bound(frame.lower, rows))
        .setUpperBound(bound(frame.upper, rows))
        .build()
    }

  private def describe(function: Expression): Translated[Call] = function match {
    case AggregateExpression(aggregate, _, false, None, _) =>
      Functions.describe(aggregate).map { call =>
        val options = call.options ++ AggregateCalls.options(aggregate)
        call.copy(arguments = AggregateCalls.arguments(aggregate), options = options)
      }
    case _ => Functions.describe(function)
  }

  /**
   * Translates one bound of a window frame. A RANGE bound with an offset, such as `2 PRECEDING`, is
   * written as CURRENT ROW here, and `WindowOptions` overrides it with an expression.
   */
  private def bound(edge: Expression, rows: Boolean): Bound = {
    val bound = Bound.newBuilder()
    (edge match {
      case UnboundedPreceding | UnboundedFollowing =>
        bound.setUnbounded(Bound.Unbounded.getDefaultInstance)
      case IntegerLiteral(n) if rows && n < 0 =>
        bound.setPreceding(Bound.Preceding.newBuilder().setOffset(-n.toLong))
      case IntegerLiteral(n) if rows && n > 0 =>
        bound.setFollowing(Bound.Following.newBuilder().setOffset(n.toLong))
      case _ => bound.setCurrentRow(Bound.CurrentRow.getDefaultInstance)
    }).build()
  }

  /**
   * The bounds of a RANGE frame that are offsets from the current row's key, as in `2 PRECEDING`.
   */
  private def rangeOffsets(frame: SpecifiedWindowFrame): Seq[Expression] =
    if (frame.frameType == RowFrame) Nil
    else frame.children.filterNot(_.isInstanceOf[SpecialFrameBoundary])

  /**
   * The window's order, with a decimal key cast to one more digit. Adding an offset to the key
   * widens its type in that way, and the engine compares keys and bounds of the same type.
   */
  private def widened(window: WindowExec): Seq[SortOrder] = window.orderSpec.map { key =>
    if (!key.dataType.isInstanceOf[DecimalType]) key
    else key.copy(child = Cast(key.child, Add(key.child, key.child).dataType))
  }

  /**
   * The expression for a RANGE bound: the order key plus or minus `distance`. It follows Spark's
   * `WindowEvaluatorFactoryBase.createBoundOrdering`.
   */
  private def valueAt(order: SortOrder, distance: Expression): Translated[Expression] = {
    val (key, zone) = (order.child, Some(SQLConf.get.sessionLocalTimeZone))
    val signed = if (order.direction == Descending) UnaryMinus(distance) else distance
    val offset = Literal(signed.eval(), signed.dataType)
    (key.dataType, offset.dataType) match {
      case (DateType, IntegerType) => Right(DateAdd(key, offset))
      case (DateType, _: YearMonthIntervalType) => Right(DateAddYMInterval(key, offset))
      case (DateType, DayTimeIntervalType(DayTimeIntervalType.DAY, DayTimeIntervalType.DAY)) =>
        Right(DateAdd(key, Literal(ExtractANSIIntervalDays(offset).eval(), IntegerType)))
      case (TimestampType | TimestampNTZType, _: YearMonthIntervalType) =>
        Right(TimestampAddYMInterval(key, offset, zone))
      case (TimestampType | TimestampNTZType, CalendarIntervalType | _: DayTimeIntervalType) =>
        Right(Timestamps.addInterval(key, offset, zone))
      case (decimal: DecimalType, _) if decimal.precision == DecimalType.MAX_PRECISION =>
        Left(
          s"a RANGE frame over a ${decimal.sql} key is not supported, because its bounds may overflow")
      case (a, b) =>
        Either.cond(
          a == b,
          Add(key, offset),
          s"a RANGE frame with an offset of type ${b.sql} on a key of type ${a.sql} is not supported")
    }
  }
}
