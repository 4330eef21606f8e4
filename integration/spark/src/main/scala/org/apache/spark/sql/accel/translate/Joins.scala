package org.apache.spark.sql.accel.translate

import io.accel.proto.JoinOptions
import io.accel.proto.JoinOptions.Side
import io.substrait.proto.{JoinRel, Rel, Expression => Rex}

import org.apache.spark.sql.accel.shim.PlanNodes
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.joins._

/**
 * Translates all of Spark's join operators to one Substrait join. The engine runs it as a hash join
 * if it has equality keys, and otherwise as a nested-loop join.
 */
private[translate] object Joins {

  def translate(writer: PlanWriter, join: BaseJoinExec, left: Rel, right: Rel): Translated[Rel] =
    for (kind <- joinType(join.joinType); on <- condition(writer, join)) yield {
      val rel = JoinRel.newBuilder().setLeft(left).setRight(right).setType(kind)
      on.foreach(rel.setExpression)
      Rel.newBuilder().setJoin(rel.setAdvancedExtension(Rels.enhancement(options(join)))).build()
    }

  private def condition(writer: PlanWriter, join: BaseJoinExec): Translated[Option[Rex]] = {
    val (left, right) = (join.left.output, join.right.output)
    val both = new Scope(writer, left ++ right)
    for {
      leftKeys <- new Scope(writer, left).expressions(join.leftKeys)
      rightKeys <- new Scope(writer, right, offset = left.size).expressions(join.rightKeys)
      keys <- each(leftKeys.zip(rightKeys)) { case (l, r) => both.predicate("equal", l, r) }
      rest <- both.expressions(join.condition.toSeq)
      all <- each(Some(keys ++ rest).filter(_.nonEmpty))(both.allOf)
    } yield all.headOption
  }

  private def joinType(joinType: JoinType): Translated[JoinRel.JoinType] = joinType match {
    case _: InnerLike => Right(JoinRel.JoinType.JOIN_TYPE_INNER)
    case LeftOuter => Right(JoinRel.JoinType.JOIN_TYPE_LEFT)
    case RightOuter => Right(JoinRel.JoinType.JOIN_TYPE_RIGHT)
    case FullOuter => Right(JoinRel.JoinType.JOIN_TYPE_OUTER)
    case LeftSemi => Right(JoinRel.JoinType.JOIN_TYPE_LEFT_SEMI)
    case LeftAnti => Right(JoinRel.JoinType.JOIN_TYPE_LEFT_ANTI)
    case _ if PlanNodes.isSingleJoin(joinType) => Right(JoinRel.JoinType.JOIN_TYPE_LEFT_SINGLE)
    case _: ExistenceJoin => Right(JoinRel.JoinType.JOIN_TYPE_LEFT_MARK)
    case other => Left(s"the join type ${other.sql} is not supported")
  }

  private def options(join: BaseJoinExec): JoinOptions = {
    def side(left: Boolean) = if (left) Side.SIDE_LEFT else Side.SIDE_RIGHT
    val options = JoinOptions.newBuilder()
    join match {
      case broadcast: BroadcastHashJoinExec =>
        options.setBuild(side(broadcast.buildSide == BuildLeft))
        options.setNullAware(broadcast.isNullAwareAntiJoin)
      case loop: BroadcastNestedLoopJoinExec => options.setBuild(side(loop.buildSide == BuildLeft))
      case _: CartesianProductExec => options.setBuild(Side.SIDE_RIGHT)
      case _ =>
        for (left <- bytes(join.left); right <- bytes(join.right)) {
          options.setBuild(side(left < right))
        }
    }
    options.build()
  }

  /** The size in bytes of a join's input, if that input is a shuffle that has already run. */
  private def bytes(input: SparkPlan): Option[BigInt] = input match {
    case read: AQEShuffleReadExec => bytes(read.child)
    case stage: ShuffleQueryStageExec => stage.computeStats().map(_.sizeInBytes)
    case _ => None
  }
}
