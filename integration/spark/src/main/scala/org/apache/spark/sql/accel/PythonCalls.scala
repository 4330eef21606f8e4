package org.apache.spark.sql.accel

import scala.collection.compat._

import org.json4s.jackson.JsonMethods

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.accel.profile.{Profile, Profiler}
import org.apache.spark.sql.accel.shim.Explain
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.AggregateCalls
import org.apache.spark.sql.accel.translate.functions.OrderDependence
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.LogicalRDD
import org.apache.spark.sql.execution.columnar.InMemoryRelation

/**
 * The methods that the Python package `accel_spark` calls on the driver. The package and the jar
 * ship together, so this is not a stable API.
 */
object PythonCalls {

  /** Runs the query, and returns its profile as text and as JSON. */
  def profile(frame: Dataset[_]): Array[String] = forms(Profiler.profile(frame.queryExecution))

  /** Whether `frame` is the result of a statement that Spark ran at once, such as a MERGE. */
  def isCommand(frame: Dataset[_]): Boolean =
    frame.queryExecution.commandExecuted.isInstanceOf[CommandResult] ||
      frame.queryExecution.logical.nodeName == "Call"

  /** The profile of the run that gave a command's result, as text and as JSON. */
  def profileOfCommand(frame: Dataset[_]): Array[String] = forms(
    Profiler.ofCommand(frame.queryExecution))

  private def forms(profile: Profile) = Array(profile.text, JsonMethods.compact(profile.json))

  /** The columns and live files of a Delta or Iceberg table, as JSON. */
  def listFiles(table: Dataset[_]): String = table.queryExecution.sparkPlan.collectLeaves() match {
    case Seq(TableFormats.Listed(listing)) => listing.json
    case _ =>
      throw new IllegalArgumentException(
        "This is not a Delta or Iceberg table that Accel can read. For a folder of Parquet files, " +
          "run the command accel inspect.")
  }

  /** Accel's section of the query's EXPLAIN, which `Dataset.explain` lacks on Spark 3.5. */
  def explain(frame: Dataset[_]): String =
    frame.queryExecution.sparkSession.sessionState.columnarRules.collect {
      case rule: Explain.Section => rule.generateExtendedInfo(frame.queryExecution.executedPlan)
    }.mkString

  /**
   * The output positions of the final ORDER BY's keys, up to the first key that is not selected.
   */
  def sortColumns(frame: Dataset[_]): Array[Int] = {
    val plan = frame.queryExecution.analyzed
    val keys = sortOf(plan).toSeq.flatMap(_.order.map(_.child))
    keys.map(key => plan.output.indexWhere(_.semanticEquals(key))).takeWhile(_ >= 0).toArray
  }

  /** The reasons why two correct runs of the query may give different rows. */
  def nondeterminism(frame: Dataset[_]): Array[String] = {
    val operators = frame.queryExecution.analyzed.collectWithSubqueries { case node => node }
    operators
      .flatMap(node => ofOperator(node) ++ node.expressions.flatMap(ofCalls))
      .distinct
      .toArray
  }

  /** The parts of the query that `accel_spark.compare` cannot check by comparing result rows. */
  def blindSpots(frame: Dataset[_]): Array[String] = {
    val query = frame.queryExecution
    val keys = sortOf(query.analyzed).fold(0)(_.order.size)
    val stored = query.withCachedData.exists {
      case _: InMemoryRelation | _: CommandResult => true
      case rdd: LogicalRDD => rdd.rdd.isCheckpointed
      case _ => false
    }
    (Option.when(keys > sortColumns(frame).length)("the order by keys that are not selected") ++
      Option.when(stored)("the work behind cached, checkpointed or command results")).toArray
  }

  /** The parts of the query whose result depends on how ties between equal keys are broken. */
  def ties(frame: Dataset[_]): Array[String] = {
    val operators = frame.queryExecution.analyzed.collectWithSubqueries { case node => node }
    operators
      .flatMap {
        case node @ (_: LocalLimit | _: Offset) if sortOf(node).nonEmpty => Seq("a limit")
        case node =>
          node.expressions.flatMap(_.collect {
            case call @ (_: RowNumberLike | _: OffsetWindowFunction) => call.prettyName
            case call: AggregateExpression if dependsOnOrder(call, OrderDependence.AmongTies) =>
              call.aggregateFunction.prettyName
          })
      }
      .distinct
      .map(what => s"$what may choose among rows with equal keys")
      .toArray
  }

  private def ofOperator(node: LogicalPlan): Option[String] = node match {
    case _: Sample => Some("it takes a sample")
    case _: LocalLimit | _: Offset | _: Tail if sortOf(node).isEmpty =>
      Some("it limits rows that are in no order")
    case rows: Deduplicate if rows.keys.size < rows.child.output.size =>
      Some("it keeps any one row of those with equal keys")
    case aggregate: Aggregate =>
      aggregate.aggregateExpressions
        .flatMap(_.collect {
          case call: AggregateExpression
              if dependsOnOrder(call, OrderDependence.Full, OrderDependence.ElementOrder) =>
            s"${call.aggregateFunction.prettyName} depends on the order of rows"
        })
        .headOption
    case _ => None
  }

  private def dependsOnOrder(call: AggregateExpression, kinds: OrderDependence*): Boolean =
    AggregateCalls.orderDependence(call).exists(kinds.contains)

  private def ofCalls(e: Expression): Seq[String] = e.collect {
    case _: CurrentTimestampLike | _: CurrentDate | _: LocalTimestamp => "it reads the clock"
    case udf: UserDefinedExpression if !udf.asInstanceOf[Expression].deterministic =>
      s"it calls ${udf.name}"
    case call: Nondeterministic if !call.deterministic => s"it calls ${call.prettyName}"
  }

  private def sortOf(plan: LogicalPlan): Option[Sort] = plan match {
    case sort: Sort => Option.when(sort.global)(sort)
    case _: Project | _: Filter | _: GlobalLimit | _: LocalLimit | _: Offset | _: Tail |
        _: SubqueryAlias | _: View =>
      sortOf(plan.children.head)
    case cte: WithCTE => sortOf(cte.plan)
    case _ => None
  }
}
