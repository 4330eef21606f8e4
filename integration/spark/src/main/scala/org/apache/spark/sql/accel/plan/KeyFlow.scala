package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Expression, NamedExpression}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, MergingSessionsExec}
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.{BaseJoinExec, ShuffledJoin}

/** Follows the keys of a join down to the shuffles that they come from. */
private object KeyFlow {

  /** A column of a shuffle, which may have become a stage. */
  final case class Origin(shuffle: SparkPlan, column: Attribute)

  /** Rows of `target` make no difference to the query unless their value is in `source`. */
  final case class Bound(target: Origin, source: Origin)

  def bounds(join: ShuffledJoin): Seq[Bound] = {
    def between(targets: Seq[Origin], sources: Seq[Origin]) =
      for (target <- targets; source <- sources) yield Bound(target, source)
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

  /** The `origins` of a column, and of theirs in turn, that have none further down. */
  def firstOrigins(plan: SparkPlan, column: Attribute): Seq[Origin] =
    origins(plan, column).flatMap {
      case origin @ Origin(shuffle: ShuffleExchangeExec, column)
          if shuffle.shuffleOrigin == ENSURE_REQUIREMENTS =>
        Some(firstOrigins(shuffle.child, column)).filter(_.nonEmpty).getOrElse(Seq(origin))
      case origin => Seq(origin)
    }

  /**
   * The shuffles that each hold every value of `column`, and where dropping the rows with one value
   * takes from `plan` only rows with that value.
   */
  private def origins(plan: SparkPlan, column: Attribute): Seq[Origin] = {
    def below(columns: Option[Attribute]) = columns.toSeq.flatMap(origins(plan.children.head, _))
    plan match {
      case _: ShuffleExchangeExec | _: ShuffleQueryStageExec => Seq(Origin(plan, column))
      case _ if !plan.expressions.forall(_.deterministic) => Nil
      case _: FilterExec | _: SortExec => below(Some(column))
      case project: ProjectExec => below(renamed(project.projectList, column))
      case _: MergingSessionsExec => Nil // It widens the windows that it groups by.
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

  /** The input that `columns` pass on as `column`. */
  private def renamed(columns: Seq[NamedExpression], column: Attribute): Option[Attribute] =
    columns.find(_.exprId == column.exprId).collect {
      case same: Attribute => same
      case Alias(input: Attribute, _) => input
    }

  private def keyPairs(join: BaseJoinExec): Seq[(Attribute, Attribute)] =
    join.leftKeys.zip[Expression](join.rightKeys).collect {
      case (left: Attribute, right: Attribute) => left -> right
    }
}
