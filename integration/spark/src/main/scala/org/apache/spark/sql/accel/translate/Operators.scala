package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.Sequence
import io.substrait.proto.{FetchRel, FilterRel, Rel, SetRel, SortRel}

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.exec.python.PythonOperator
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.Streams
import org.apache.spark.sql.accel.shim.{PlanNodes, Samples}
import org.apache.spark.sql.accel.shim.Streaming.EventTimeWatermarkExec
import org.apache.spark.sql.accel.table.{TableFormats, TableWriteExec}
import org.apache.spark.sql.accel.translate.known.KnownOperators
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, Sequence => _, _}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}
import org.apache.spark.sql.types.{DoubleType, LongType, StructType}

/**
 * Translates Spark's physical operators. A new operator needs one case in the method `translate`.
 * It needs code in the `exec` package only if it is a source of rows, as a scan is, or if it
 * combines partitions, as a union does.
 */
object Operators {

  /** Translates the single operator `op`, given the translations of its children in `inputs`. */
  def translate(writer: PlanWriter, op: SparkPlan, inputs: Seq[Rel]): Translated[Rel] = {
    val columns = (op +: op.children).flatMap(_.output)
    for {
      _ <- Types.struct(columns.map(_.dataType).distinct)
      rel <- relations(writer, op, inputs)
      _ <- if (writer.executing) Right(()) else KnownOperators.check(op)
    } yield if (writer.executing && WholeStage.defersColumns(op)) Rels.pipelined(rel) else rel
  }

  private def relations(writer: PlanWriter, op: SparkPlan, inputs: Seq[Rel]): Translated[Rel] = {
    def input = inputs.head
    def scope = new Scope(writer, op.children.head.output)
    // Translates a chain of operators that stands for `op`, and ends in its child.
    def from(step: SparkPlan): Translated[Rel] =
      if (step eq op.children.head) Right(input)
      else from(step.children.head).flatMap(rows => relations(writer, step, Seq(rows)))
    op match {
      // A stream reports its scan's rows as numInputRows. The engine moves no filter below a fetch.
      case ScanSource(source) if Streams.isStreaming(op) =>
        val filtered = Scans.translate(writer, source).flatMap { rows =>
          val condition = StreamScans.readersCondition(op)
          condition.map(filter(new Scope(writer, op.output), rows, _)).getOrElse(Right(rows))
        }
        filtered.map(fetch(_, 0, -1))
      case ScanSource(source) => Scans.translate(writer, source)
      case scan: InMemoryTableScanExec => Caches.scan(scan)
      case PythonOperator(python) => PythonSteps.translate(writer, op, python, input)
      case range: RangeExec => sequence(range)
      case _ if PlanNodes.isEmptyRelation(op) =>
        val nulls = op.output.map(column => Literal(null, column.dataType))
        val column = AttributeReference("id", LongType)()
        Rels
          .leaf(new StructType().add(column.name, LongType), Sequence.getDefaultInstance)
          .flatMap(project(writer, _, Seq(column), nulls))
      case f: FilterExec => filter(scope, input, f.condition)
      case s: SampleExec => sample(writer, s, input)
      case p: ProjectExec => project(writer, input, p.child.output, p.projectList)
      case s: SortExec => sort(scope, input, s.sortOrder)
      case top: TakeOrderedAndProjectExec =>
        sort(scope, input, top.sortOrder).map(fetch(_, top.offset, top.limit)).flatMap { rows =>
          if (top.projectList == top.child.output) Right(rows)
          else project(writer, rows, top.child.output, top.projectList)
        }
      case l: LocalLimitExec => Right(fetch(input, 0, l.limit))
      case l: GlobalLimitExec => Right(fetch(input, l.offset, l.limit))
      case l: CollectLimitExec => Right(fetch(input, l.offset, l.limit))
      // The plugin concatenates the input partitions itself. The engine only has to pass the rows
      // through, which a fetch with no limit does.
      case _: CoalesceExec => Right(fetch(input, 0, -1))
      case e: ExpandExec => Generators.expand(scope, e.projections, input)
      case g: GenerateExec =>
        Generators.generate(if (WholeStage.generates(g)) scope else scope.interpreting, g, input)
      case w: WindowExec => Windows.translate(writer, w, input)
      case w: WindowGroupLimitExec => Windows.groupLimit(writer, w, input)
      case u: UnionExec => Unions.check(u).map(_ => union(u, inputs))
      case _: HashAggregateExec | _: ObjectHashAggregateExec | _: SortAggregateExec =>
        Aggregates.translate(writer, op.asInstanceOf[BaseAggregateExec], input)
      case _: BroadcastHashJoinExec | _: ShuffledHashJoinExec | _: SortMergeJoinExec |
          _: BroadcastNestedLoopJoinExec | _: CartesianProductExec =>
        Joins.translate(writer, op.asInstanceOf[BaseJoinExec], input, inputs(1))
      case e: ShuffleExchangeExec =>
        Exchanges.shuffle(writer, e.outputPartitioning, e.child.output, input, bounds = Nil)
      case e: BroadcastExchangeExec => Exchanges.broadcast(e.mode, input)
      case w: WriteFilesExec => Writes.planned(writer, w, input)
      case w: TableWriteExec => Writes.ofTable(writer, w, input)
      case _: DataWritingCommandExec =>
        Left(
          "this command handles no rows: it only starts and commits the job that writes the files")
      case o: CollectMetricsExec => Observations.planned(writer, o, input)
      case o: EventTimeWatermarkExec => Observations.planned(writer, o, input)
      case s: MergingSessionsExec => Sessions.expand(s).flatMap(from)
      case s: UpdatingSessionsExec => Sessions.expand(s).flatMap(from)
      case TableFormats.Expanded(chain) => from(chain)
      case _ =>
        val ofFormat = Some(op).collect { case scan: BatchScanExec => scan.scan }
        Left(
          ofFormat
            .flatMap(TableFormats.whyNot)
            .getOrElse(s"the operator ${op.nodeName.trim} is not supported"))
    }
  }

  private[translate] def project(
      writer: PlanWriter,
      input: Rel,
      columns: Seq[Attribute],
      results: Seq[Expression]): Translated[Rel] =
    new Scope(writer, columns).sharing(results).expressions(results).map { expressions =>
      Rels.emit(Rels.append(input, expressions), columns.size until columns.size + results.size)
    }

  /**
   * A union in Spark's generated code lets columns pass before they are computed. In the engine a
   * fetch does that, so it stands for the union in a task that reads just one of the inputs.
   */
  private def union(op: UnionExec, inputs: Seq[Rel]): Rel =
    if (inputs.size == 1 && Unions.mayBeGenerated(op)) fetch(inputs.head, 0, -1)
    else {
      val rel = SetRel.newBuilder().setOp(SetRel.SetOp.SET_OP_UNION_ALL)
      Rel.newBuilder().setSet(rel.addAllInputs(inputs.asJava)).build()
    }

  private def filter(scope: Scope, input: Rel, condition: Expression): Translated[Rel] =
    scope.condition(condition).map { test =>
      Rel.newBuilder().setFilter(FilterRel.newBuilder().setInput(input).setCondition(test)).build()
    }

  private def sequence(range: RangeExec): Translated[Rel] =
    refuseIf(!range.numElements.isValidLong, "range() has more rows than a BIGINT can count")
      .flatMap { _ =>
        val table = Sequence.newBuilder().setStart(range.start).setStep(range.step)
        table.setCount(if (range.isEmptyRange) 0 else range.numElements.toLong)
        Rels.leaf(range.schema, table.setSlices(range.numSlices).build())
      }

  /**
   * Translates a sample as a filter on `rand(seed)`. Spark's `BernoulliCellSampler` draws one
   * number for each row, and gets the same sequence as `rand(seed)`, so the same rows are chosen.
   */
  private def sample(writer: PlanWriter, op: SampleExec, input: Rel): Translated[Rel] = {
    val draw = AttributeReference("draw", DoubleType)()
    val scope = new Scope(writer, op.output :+ draw)
    val chosen =
      And(GreaterThanOrEqual(draw, Literal(op.lowerBound)), LessThan(draw, Literal(op.upperBound)))
    for {
      _ <- refuseIf(op.withReplacement, "sampling with replacement is not supported")
      random <- scope.expression(Rand(Samples.seed(op)))
      rows <- filter(scope, Rels.append(input, Seq(random)), chosen)
    } yield Rels.emit(rows, op.output.indices)
  }

  private[translate] def sort(scope: Scope, input: Rel, order: Seq[SortOrder]): Translated[Rel] =
    scope.sortFields(order).map { keys =>
      Rel
        .newBuilder()
        .setSort(SortRel.newBuilder().setInput(input).addAllSorts(keys.asJava))
        .build()
    }

  /**
   * Translates LIMIT and OFFSET. In Spark's operators, such as `GlobalLimitExec`, `limit` includes
   * the rows that the offset skips, and is negative if there is no limit.
   */
  private def fetch(input: Rel, offset: Int, limit: Int): Rel = {
    val rel = FetchRel.newBuilder().setInput(input).setOffsetExpr(Scope.long(offset))
    if (limit >= 0) rel.setCountExpr(Scope.long(math.max(limit - offset, 0)))
    Rel.newBuilder().setFetch(rel).build()
  }
}
