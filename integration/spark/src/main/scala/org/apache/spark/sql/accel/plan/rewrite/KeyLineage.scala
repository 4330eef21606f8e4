package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.exec.{AccelExec, NativeBroadcast, NativeShuffle}
import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, NamedExpression}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ExchangeQueryStageExec}
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, MergingSessionsExec}
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins.BaseJoinExec

/**
 * Traces the keys of a join down to the exchanges that they come from. Those are the places where a
 * filter on the keys is safe (its targets), and that can supply the keys of a filter (its sources).
 */
private object KeyLineage {

  /** A column of a shuffle or a broadcast. `exchange` may have become a query stage. */
  final case class Origin(exchange: SparkPlan, column: Attribute)

  /**
   * A possible filter: a row of the shuffle `target` can be dropped unless its value occurs in every
   * one of `sources`.
   */
  final case class Candidate(target: Origin, sources: Seq[Origin])

  /** The filters that `join` allows. A side whose unmatched rows are kept is never filtered. */
  def candidates(join: BaseJoinExec): Seq[Candidate] = keyPairs(join).flatMap {
    case (leftKey, rightKey) =>
      def between(targets: Seq[Origin], sources: => Seq[Origin]) = {
        lazy val all = sources
        targets.filter(_.exchange.isInstanceOf[ShuffleExchangeExec]).map(Candidate(_, all))
      }
      def ofLeft = between(targets(join.left, leftKey), sources(join.right, rightKey))
      def ofRight = between(targets(join.right, rightKey), sources(join.left, leftKey))
      join.joinType match {
        case _: InnerLike | LeftSemi => ofLeft ++ ofRight
        case LeftOuter | LeftExistence(_) => ofRight
        case RightOuter => ofLeft
        case _ => Nil
      }
  }

  /**
   * Every exchange at which `column` can be filtered, from the top down.
   *
   * @param canPass whether to look below a shuffle that Spark has added
   */
  def targets(
      plan: SparkPlan,
      column: Attribute,
      canPass: ShuffleExchangeExec => Boolean = _ => true): Seq[Origin] =
    origins(plan, column).flatMap {
      case origin @ Origin(shuffle: ShuffleExchangeExec, column)
          if shuffle.shuffleOrigin == ENSURE_REQUIREMENTS && canPass(shuffle) =>
        origin +: targets(shuffle.child, column, canPass)
      case origin => Seq(origin)
    }

  /**
   * Traces `column` through one shuffle after another, and returns the lowest shuffles it reaches.
   */
  def lowestShuffles(plan: SparkPlan, column: Attribute): Seq[Origin] =
    origins(plan, column).filterNot(isBroadcast).flatMap {
      case origin @ Origin(shuffle: ShuffleExchangeExec, column)
          if shuffle.shuffleOrigin == ENSURE_REQUIREMENTS =>
        Some(lowestShuffles(shuffle.child, column)).filter(_.nonEmpty).getOrElse(Seq(origin))
      case origin => Seq(origin)
    }

  /** The shuffles that hold every value of `column`, and the broadcasts below them that do too. */
  private def sources(plan: SparkPlan, column: Attribute): Seq[Origin] = {
    def andBelow(origin: Origin): Seq[Origin] = origin +: below(origin).flatMap(andBelow)
    origins(plan, column).flatMap(andBelow(_).dropWhile(isBroadcast))
  }

  private def isBroadcast(origin: Origin): Boolean =
    origin.exchange.outputPartitioning.isInstanceOf[physical.BroadcastPartitioning]

  /** The nearest exchanges below `origin`. This looks inside a native stage too. */
  private def below(origin: Origin): Seq[Origin] = {
    val position = origin.exchange.output.indexWhere(_.exprId == origin.column.exprId)
    val input = PartialFunction.condOpt(origin.exchange) {
      case exchange: Exchange => exchange.child
      case NativeShuffle(exchange) => exchange.child
      case NativeBroadcast(exchange) => exchange.child
    }
    input.toSeq.flatMap(rows => origins(rows, rows.output(position)))
  }

  /**
   * The nearest exchanges below `plan` at which a filter on `column` is safe. Such an exchange holds
   * every value of the column, and dropping its rows with one value removes from the output of
   * `plan` only rows with that value.
   */
  private def origins(plan: SparkPlan, column: Attribute): Seq[Origin] = {
    def inChild(columns: Option[Attribute]) = columns.toSeq.flatMap(origins(plan.children.head, _))
    AccelExec.unwrap(plan) match {
      case _: Exchange | _: ExchangeQueryStageExec => Seq(Origin(plan, column))
      case op if !op.expressions.forall(_.deterministic) => Nil
      case _: FilterExec | _: SortExec | _: AQEShuffleReadExec => inChild(Some(column))
      case op if JoinFilters.isFilter(op) => inChild(Some(column))
      case project: ProjectExec => inChild(renamed(project.projectList, column))
      case _: MergingSessionsExec => Nil // Merging changes the session window, a grouping key.
      case aggregate: BaseAggregateExec =>
        val key = renamed(aggregate.resultExpressions, column)
        inChild(key.flatMap(renamed(aggregate.groupingExpressions, _)))
      case join: BaseJoinExec =>
        val onLeft = join.left.outputSet.contains(column)
        val equal = keyPairs(join).collect {
          case (left, right) if left.semanticEquals(column) => origins(join.right, right)
          case (left, right) if right.semanticEquals(column) => origins(join.left, left)
        }
        join.joinType match {
          case _: InnerLike | LeftSemi =>
            origins(if (onLeft) join.left else join.right, column) ++ equal.flatten
          case LeftOuter | LeftExistence(_) if onLeft => origins(join.left, column)
          case RightOuter if !onLeft => origins(join.right, column)
          case _ => Nil
        }
      case _ => Nil
    }
  }

  /** The input column that `columns` pass on, unchanged or under an alias, as `column`. */
  private def renamed(columns: Seq[NamedExpression], column: Attribute): Option[Attribute] =
    columns.find(_.exprId == column.exprId).collect {
      case same: Attribute => same
      case Alias(input: Attribute, _) => input
    }

  private def keyPairs(join: BaseJoinExec): Seq[(Attribute, Attribute)] =
    join.leftKeys.zip(join.rightKeys).collect { case (left: Attribute, right: Attribute) =>
      left -> right
    }
}
