package org.apache.spark.sql.accel.translate

import java.io.{File, FileOutputStream, OutputStream}

import scala.collection.compat._
import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Success, Try, Using}

import io.substrait.proto.Expression.{Literal => Value}
import org.scalatest.DoNotDiscover

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.accel.boundary.{Literals, Types}
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.{AccelSuite, SparkVersion, SqlCase, TestApplication}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.plans.logical.{CommandResult, Filter, LogicalPlan, Project}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.Utils

/**
 * The part of `scripts/record-conformance` that records Spark's answers. For each SQL case about
 * expressions, it writes a file of length-delimited protobuf messages into the folder
 * `ACCEL_RECORDINGS`. The first message is Spark's version, as a literal. Two more follow for each
 * projection or filter in the case:
 *
 *   - A plan that appends a column to its input for every call, with inner calls first.
 *   - A struct with one field for each column of that plan, which is a struct of the column's
 *     values. A row that raises an error holds the error condition as a `fixed_char` literal, a
 *     type that no Spark value converts to.
 */
@DoNotDiscover
class Recorder extends AccelSuite {
  private val Recorded = "(ansi|arithmetic|cast|datetime|decimal|expr|fn|lazy|string)-.*[.]sql"

  /** Cases whose values take megabytes, too much to keep in the binary. */
  private val Large = ".*-(large-values|long-texts)[.]sql"

  override protected def applicationSettings: Map[String, String] =
    TestApplication.ModernCalendar ++ Map("spark.plugins" -> "", "spark.master" -> "local[1]")

  for (file <- new File("../conformance/cases").listFiles().sorted
    if file.getName.matches(Recorded) && !file.getName.matches(Large)) {
    val name = file.getName.stripSuffix(".sql")
    test(name) {
      val session = spark.newSession().asInstanceOf[SparkSession]
      for (verb <- Seq("CREATE DATABASE", "USE")) session.sql(s"$verb ${name.replace('-', '_')}")
      Using.resource(new FileOutputStream(new File(sys.env("ACCEL_RECORDINGS"), name))) { out =>
        Value.newBuilder().setString(session.version).build().writeDelimitedTo(out)
        val recording = new Recording(session, out)
        session.withActive(SqlCase.read(file.toPath).statements.foreach(recording.add))
      }
    }
  }
}

private final class Recording(spark: SparkSession, out: OutputStream) {
  private val MostRows = 400

  /**
   * Calls are compiled in groups of this size to save time. If one call of a group raises an error,
   * each call of the group is compiled alone.
   */
  private val CallsCompiledTogether = 12

  private val inputs = mutable.Map.empty[LogicalPlan, Option[Seq[InternalRow]]]

  def add(statement: SqlCase.Statement): Unit =
    Try(spark.sql(statement.sql).queryExecution.optimizedPlan) match {
      case Failure(e) => if (statement.error.isEmpty && SparkVersion.isReference) throw e
      case Success(_: CommandResult) => inputs.clear()
      case Success(plan) =>
        plan.foreachUp {
          case Project(list, child) => record(list, unfiltered(child))
          case Filter(condition, child) => record(Seq(condition), unfiltered(child))
          case _ =>
        }
    }

  /**
   * Removes the filters at the top of `plan`. A SQL case uses them to avoid rows that would fail
   * its query, but a recording wants those rows, since it stores an error for each row.
   */
  private def unfiltered(plan: LogicalPlan): LogicalPlan = plan match {
    case Filter(_, child) => unfiltered(child)
    case _ => plan
  }

  private def record(expressions: Seq[Expression], input: LogicalPlan): Unit = {
    val columns = input.output.filter(column => Types.toProto(column.dataType).isRight)
    val writer = new PlanWriter(executing = false)
    val scope = new Scope(writer, columns)
    val (calls, translations) =
      expressions
        .flatMap(callsOf)
        .distinct
        .flatMap(e => scope.expression(e).toOption.map(e -> _))
        .unzip
    for {
      leaf <- Rels.hostInput(DataTypeUtils.fromAttributes(columns)).toOption if calls.nonEmpty
      rows <- inputs.getOrElseUpdate(input.canonicalized, Try(rowsOf(input)).toOption)
      if rows.nonEmpty
    } {
      val bound = BindReferences.bindReferences[Expression](columns ++ calls, input.output)
      // On a row that its query skips, Spark may read a stray length and ask for gigabytes.
      // Such a list of calls is not recorded.
      for (outcomes <- allocating(
          bound.grouped(CallsCompiledTogether).flatMap(evaluate(_, rows)).toVector)) {
        writer.finish(Rels.append(leaf, translations)).writeDelimitedTo(out)
        struct(outcomes.map(struct)).writeDelimitedTo(out)
      }
    }
  }

  private def allocating[T](work: => T): Option[T] =
    try Some(work)
    catch { case _: OutOfMemoryError => None }

  /** The calls in `e` whose value depends only on the input row, with inner calls first. */
  private def callsOf(e: Expression): Seq[Expression] = e match {
    case _: LambdaFunction | _: LeafExpression => Nil
    case _ =>
      val standsAlone = e.deterministic && !SubqueryExpression.hasSubquery(e)
      e.children.flatMap(callsOf) ++ Option.when(standsAlone && !e.isInstanceOf[Alias])(e)
  }

  /** The rows of `input`. They are sorted, because the order of a table's files varies by run. */
  private def rowsOf(input: LogicalPlan): Seq[InternalRow] = {
    val keys = input.output.filter(column => RowOrdering.isOrderable(column.dataType))
    val order = new InterpretedOrdering(keys.map(SortOrder(_, Ascending)), input.output)
    val rows = spark.sessionState.executePlan(input).executedPlan.executeCollect()
    rows.toSeq.sorted(order).take(MostRows)
  }

  /** For each expression, its value or its error on each row. */
  private def evaluate(expressions: Seq[Expression], rows: Seq[InternalRow]): Seq[Seq[Value]] =
    Try(rows.map(compile(expressions)).transpose).getOrElse(expressions.map(evaluateAlone(_, rows)))

  private def evaluateAlone(e: Expression, rows: Seq[InternalRow]): Seq[Value] = {
    var values = compile(Seq(e))
    rows.map { row =>
      val outcome = Try(values(row).head)
      if (outcome.isFailure) values = compile(Seq(e))
      outcome.fold(raised, identity)
    }
  }

  /**
   * Compiles the expressions with Spark's code generator. It compiles copies, because an error can
   * leave state in an expression, such as a half-built map, which would affect later rows.
   */
  private def compile(expressions: Seq[Expression]): InternalRow => Seq[Value] = {
    val copies = Utils.deserialize[Seq[Expression]](Utils.serialize(expressions))
    val projection = UnsafeProjection.create(copies)
    projection.initialize(0)
    row => {
      val result = projection(row)
      expressions.map(_.dataType).zipWithIndex.map { case (t, i) => value(result.get(i, t), t) }
    }
  }

  private def value(boxed: Any, dataType: DataType): Value =
    Literals.toProto(boxed, dataType).fold(sys.error, identity)

  private def raised(error: Throwable): Value = {
    val condition =
      Some(error).collect { case e: SparkThrowable => Errors.condition(e) }.flatMap(Option(_))
    Value.newBuilder().setFixedChar(condition.getOrElse(error.getClass.getName)).build()
  }

  private def struct(fields: Seq[Value]): Value =
    Value.newBuilder().setStruct(Value.Struct.newBuilder().addAllFields(fields.asJava)).build()
}
