package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.Observe
import io.substrait.proto.Rel

import org.apache.spark.sql.accel.exec.observe.{ObserveExec, Report}
import org.apache.spark.sql.accel.shim.Streaming.EventTimeWatermarkExec
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.{CollectMetricsExec, SparkPlan}
import org.apache.spark.sql.types.TimestampType

/** Translates `Dataset.observe` and a stream's watermark to the relation of `observe.proto`. */
private[accel] object Observations {

  def functionsOf(op: CollectMetricsExec): Seq[DeclarativeAggregate] =
    op.metricExpressions.flatMap(_.collect { case function: DeclarativeAggregate => function })

  /** Spark's `EventTimeWatermarkExec` reads a null event time as 1970-01-01. */
  def functionsOf(op: EventTimeWatermarkExec): Seq[DeclarativeAggregate] = {
    val millis = Coalesce(Seq(UnixMillis(op.eventTime), Literal(0L)))
    Seq(Max(millis), Min(millis), Average(millis))
  }

  /** For planning. The plan that runs has an `ObserveExec` in the place of `op`. */
  private[translate] def planned(
      writer: PlanWriter,
      op: CollectMetricsExec,
      input: Rel): Translated[Rel] = {
    val unsupported = op.metricExpressions.flatMap(_.collect {
      case function: ImperativeAggregate => s"the function ${function.prettyName}"
      case _: PlanExpression[_] => "a subquery"
    })
    for {
      _ <- unsupported.headOption.map(what => s"$what is not supported in observe").toLeft(())
      _ <- refuseIf(functionsOf(op).isEmpty, "its metrics have no aggregate function")
      rel <- relation(writer, functionsOf(op), op.child, input)(_ => Literal(true))
    } yield rel
  }

  private[translate] def planned(
      writer: PlanWriter,
      op: EventTimeWatermarkExec,
      input: Rel): Translated[Rel] =
    refuseIf(op.eventTime.dataType != TimestampType, "the event time is not a TIMESTAMP").flatMap {
      _ => relation(writer, functionsOf(op), op.child, input)(_ => Literal(true))
    }

  def translate(writer: PlanWriter, op: ObserveExec, input: Rel): Translated[Rel] =
    relation(writer, op.functions, op.child, input)(Report(_, op.merge))

  /** @param report makes the expression that is evaluated on the columns of the buffers */
  private def relation(
      writer: PlanWriter,
      functions: Seq[DeclarativeAggregate],
      child: SparkPlan,
      input: Rel)(report: Seq[Attribute] => Expression): Translated[Rel] = {
    val scope = new Scope(writer, child.output)
    val buffers = functions.flatMap(_.aggBufferAttributes).map(_.newInstance())
    for {
      measures <- each(functions) { function =>
        val call = AggregateExpression(function, Partial, isDistinct = false)
        Aggregates.measure(writer, scope, call, buffer = 0 until 0)
      }
      last <- new Scope(writer, buffers).expression(report(buffers))
    } yield {
      val observe = Observe.newBuilder().addAllMeasures(measures.asJava).setReport(last)
      Rels.extension(input, observe.build())
    }
  }
}
