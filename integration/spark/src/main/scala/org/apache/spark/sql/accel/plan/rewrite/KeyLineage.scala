package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, NamedExpression}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, MergingSessionsExec}
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.{BaseJoinExec, ShuffledJoin}

/**
 * Traces the keys of a join down to the shuffles that they come from, to find the places where a
 * filter on those keys is safe.
 */
private object KeyLineage {

  /** A column of a shuffle. `shuffle` is an exchange, or the query stage that it has become. */
  final case class ShuffleColumn(shuffle: SparkPlan, column: Attribute)

  /**
   * A possible filter: a row of one shuffle can be dropped unless its value in the column `target`
   * occurs in the column `source` of the other shuffle.
   */
  final case class Candidate(target: ShuffleColumn, source: ShuffleColumn)

  /** The filters that `join` allows. A side whose unmatched rows are kept is never filtered. */
  def candidates(join: ShuffledJoin): Seq[Candidate] = {
    def between(targets: Seq[ShuffleColumn], sources: Seq[ShuffleColumn]) =
      for (target <- targets; source <- sources) yield Candidate(target, source)
    keyPairs(join).flatMap { case (leftKey, rightKey) =>
      val (left, right) = (origins(join.left, leftKey), origins(join.right, rightKey))
      join.joinType match {
        case _: InnerLike | LeftSemi => between(left, right) ++ between(right, left)
        case LeftOuter | LeftExistence(_) => between(right, left)
        case RightOuter => between(left, right)
        case _ => Nil
      }
    }
  }

  /**
   * Traces `column` through one shuffle after another, and returns the lowest shuffles it reaches.
   */
  def firstOrigins(plan: SparkPlan, column: Attribute): Seq[ShuffleColumn] =
    origins(plan, column).flatMap {
      case origin @ ShuffleColumn(shuffle: ShuffleExchangeExec, column)
          if shuffle.shuffleOrigin == ENSURE_REQUIREMENTS =>
        Some(firstOrigins(shuffle.child, column)).filter(_.nonEmpty).getOrElse(Seq(origin))
      case origin => Seq(origin)
    }

  /**
   * The nearest shuffles below `plan` at which a filter on `column` is safe. Such a shuffle holds
   * every value of the column, and dropping its rows with one value removes from the output of
   * `plan` only rows with that value.
   */
  private def origins(plan: SparkPlan, column: Attribute): Seq[ShuffleColumn] = {
    def below(columns: Option[Attribute]) = columns.toSeq.flatMap(origins(plan.children.head, _))
    plan match {
      case _: ShuffleExchangeExec | _: ShuffleQueryStageExec => Seq(ShuffleColumn(plan, column))
      case _ if !plan.expressions.forall(_.deterministic) => Nil
      case _: FilterExec | _: SortExec => below(Some(column))
      case project: ProjectExec => below(renamed(project.projectList, column))
      case _: MergingSessionsExec => Nil // Merging changes the session window, a grouping key.
      case aggregate: BaseAggregateExec =>
        val key = renamed(aggregate.resultExpressions, column)
        below(key.flatMap(renamed(aggregate.groupingExpressions, _)))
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
