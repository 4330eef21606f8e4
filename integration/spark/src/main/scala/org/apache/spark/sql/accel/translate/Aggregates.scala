package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.AggregateOptions
import io.substrait.proto.{AggregateFunction => Function, AggregateRel, AggregationPhase, Rel}

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.translate.functions.{Call, Functions}
import org.apache.spark.sql.catalyst.expressions.{Expression, UnsafeRow}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.aggregate.{
  BaseAggregateExec,
  ObjectHashAggregateExec,
  SortAggregateExec
}

/**
 * Translates Spark's aggregate operators, in every mode. A call's `isDistinct` is ignored on
 * purpose: Spark has already planned an aggregate below that removes the duplicates, and keeps the
 * flag only for display.
 */
private[accel] object Aggregates {

  /**
   * Marks an aggregate that outputs results, not buffers, but whose results a later aggregate
   * combines, as in the rewrite `CollectListAsArrays`. Like a partial aggregate, it may therefore
   * emit a group more than once.
   */
  val MergedLater: TreeNodeTag[Unit] = TreeNodeTag("accel.mergedLater")

  def translate(writer: PlanWriter, agg: BaseAggregateExec, input: Rel): Translated[Rel] = {
    val calls = agg.aggregateExpressions
    val scope = new Scope(writer, agg.child.output)
    val updating = scope.sharing(calls.flatMap(updates))
    // The buffers to merge are the last columns of the input, in the order of their calls.
    val widths = calls.map(c => if (merges(c)) c.aggregateFunction.aggBufferAttributes.size else 0)
    val starts = widths.scanLeft(agg.child.output.size - widths.sum)(_ + _)
    for {
      keys <- scope.expressions(agg.groupingExpressions)
      measures <- each(calls.indices) { i =>
        measure(writer, updating, calls(i), buffer = starts(i) until starts(i + 1))
      }
      result <- {
        val partial = agg.getTagValue(MergedLater).isDefined ||
          agg.requiredChildDistributionExpressions.isEmpty && !calls.exists(finishes)
        val options = AggregateOptions
          .newBuilder()
          .setPartial(partial)
          .setObjectBuffers(hasObjectBuffers(agg))
          .build()
        val rel = AggregateRel
          .newBuilder()
          .setInput(input)
          .addAllGroupingExpressions(keys.asJava)
          .addAllMeasures(measures.asJava)
          .setAdvancedExtension(Rels.enhancement(options))
        if (keys.nonEmpty) {
          rel.addGroupingsBuilder().addAllExpressionReferences(keys.indices.map(Int.box).asJava)
        }
        results(writer, agg, Rel.newBuilder().setAggregate(rel).build())
      }
    } yield result
  }

  /**
   * Whether Spark keeps the operator's buffers in a `SpecificInternalRow` or in variables of its
   * generated code, and not in an `UnsafeRow`. See `ObjectAggregationIterator` and
   * `SortBasedAggregationIterator.newBuffer`.
   */
  private def hasObjectBuffers(agg: BaseAggregateExec): Boolean = {
    val buffers = agg.aggregateExpressions.flatMap(_.aggregateFunction.aggBufferAttributes)
    val inVariables = agg.isInstanceOf[SortAggregateExec] && WholeStage.generates(agg)
    agg.isInstanceOf[ObjectHashAggregateExec] || inVariables || !buffers.forall(b =>
      UnsafeRow.isMutable(b.dataType))
  }

  /**
   * Projects Spark's `resultExpressions` over the groups' keys and final values. An aggregate that
   * outputs partial buffers needs no such projection.
   */
  private def results(writer: PlanWriter, agg: BaseAggregateExec, groups: Rel): Translated[Rel] = {
    val calls = agg.aggregateExpressions
    val columns = agg.groupingExpressions.map(_.toAttribute) ++ agg.aggregateAttributes
    if (calls.nonEmpty && !calls.exists(finishes)) Right(groups)
    else if (!calls.forall(finishes))
      Left("the aggregate outputs both partial buffers and final results")
    else if (agg.resultExpressions == columns) Right(groups)
    else Operators.project(writer, groups, columns, agg.resultExpressions)
  }

  private[translate] def measure(
      writer: PlanWriter,
      scope: Scope,
      call: AggregateExpression,
      buffer: Range): Translated[AggregateRel.Measure] = {
    val function = call.aggregateFunction
    Functions.describe(function).flatMap { case Call(_, name, _, options) =>
      for {
        arguments <-
          if (merges(call)) {
            val rest = scope.expressions(AggregateCalls.afterBuffer(function))
            rest.map(buffer.map(Scope.field) ++ _)
          } else scope.ofArguments(function).expressions(AggregateCalls.arguments(function))
        filter <- scope.expressions(call.filter.filterNot(_ => merges(call)).toSeq)
        result <- Types.toProto(if (finishes(call)) function.dataType else function.aggBufferSchema)
      } yield {
        val measure = AggregateRel.Measure.newBuilder()
        filter.foreach(measure.setFilter)
        measure.getMeasureBuilder
          .setFunctionReference(writer.anchor(name))
          .addAllArguments(Scope.functionArguments(arguments))
          .addAllOptions(Scope.functionOptions(options ++ AggregateCalls.options(function)))
          .setOutputType(result)
          .setPhase(phase(call.mode))
          .setInvocation(Function.AggregationInvocation.AGGREGATION_INVOCATION_ALL)
        measure.build()
      }
    }
  }

  /**
   * The expressions that Spark's generated code evaluates on every row for a call. Spark eliminates
   * common subexpressions among those of all the calls.
   */
  private def updates(call: AggregateExpression): Seq[Expression] = call.aggregateFunction match {
    case function: DeclarativeAggregate if !merges(call) && call.filter.isEmpty =>
      function.updateExpressions
    case _ => Nil
  }

  private def merges(call: AggregateExpression) = call.mode == PartialMerge || call.mode == Final

  private def finishes(call: AggregateExpression) = call.mode == Final || call.mode == Complete

  private def phase(mode: AggregateMode): AggregationPhase = mode match {
    case Partial => AggregationPhase.AGGREGATION_PHASE_INITIAL_TO_INTERMEDIATE
    case PartialMerge => AggregationPhase.AGGREGATION_PHASE_INTERMEDIATE_TO_INTERMEDIATE
    case Final => AggregationPhase.AGGREGATION_PHASE_INTERMEDIATE_TO_RESULT
    case Complete => AggregationPhase.AGGREGATION_PHASE_INITIAL_TO_RESULT
  }
}
