package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.NativeBroadcast
import org.apache.spark.sql.accel.plan.KeyFlow.Origin
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight}
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftSemi}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{FileSourceScanExec, FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.internal.SQLConf

/**
 * Drops rows before they are first shuffled, if a broadcast join further up would drop them.
 *
 * Spark joins in the order of the text, so two large tables often meet before the small, filtered one
 * that discards most of either. A semi join with that same broadcast goes below the shuffle.
 */
private final class BroadcastFilters(session: SparkSession) extends Rule[SparkPlan] {
  import BroadcastFilters._
  import Thinning._

  override def conf: SQLConf = session.sessionState.conf

  override def apply(plan: SparkPlan): SparkPlan = {
    lazy val bounds = plan.collect { case join: BroadcastHashJoinExec => boundsOf(join) }.flatten
    lazy val shuffles = everyShuffle(plan)
    lazy val observed = isObserved(plan)
    def boundsOn(shuffle: SparkPlan) = bounds.filter(_.target.shuffle eq shuffle)
    def pays(shuffle: ShuffleExchangeExec) =
      isWorthThinning(shuffle, conf) && isRepeatable(shuffle) && !observed && {
        val copies = shuffles.filter(_.sameResult(shuffle))
        copies.size <= MostCopies && copies.forall(boundsOn(_).nonEmpty)
      }
    def thin(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec if boundsOn(shuffle).nonEmpty && pays(shuffle) =>
        val child = boundsOn(shuffle).foldLeft(thin(shuffle.child)) { (rows, bound) =>
          semiJoin(rows, bound.target.column, again(bound.broadcast), bound.key)
        }
        shuffle.withNewChildren(Seq(child))
      // Partition pruning finds its broadcast by comparing it with a copy that is planned alone.
      case _: BroadcastExchangeExec if prunesPartitions(plan) => node.mapChildren(apply)
      case _ => node.mapChildren(thin)
    }
    if (isOn(conf) && bounds.nonEmpty) thin(plan) else plan
  }
}

private object BroadcastFilters {

  /** Joins that would share a shuffle each get their own, and read its table again. */
  private val MostCopies = 2

  /** Rows of `target` make no difference to the query unless `broadcast` has their value as `key`. */
  private final case class Bound(target: Origin, broadcast: SparkPlan, key: Attribute)

  private def boundsOf(join: BroadcastHashJoinExec): Seq[Bound] = {
    def between(rows: SparkPlan, column: Attribute, broadcast: SparkPlan, key: Attribute) =
      if (!canRepeat(broadcast) || !Thinning.isSource(broadcast)) Nil
      else KeyFlow.firstOrigins(rows, column).distinct.map(Bound(_, broadcast, key))
    (join.joinType, join.leftKeys, join.rightKeys) match {
      case (_: InnerLike | LeftSemi, Seq(left: Attribute), Seq(right: Attribute)) =>
        join.buildSide match {
          case BuildRight => between(join.left, left, join.right, right)
          case BuildLeft => between(join.right, right, join.left, left)
        }
      case _ => Nil
    }
  }

  /** Whether a second copy is sure to reuse the first, with no stage or subquery of its own. */
  private def canRepeat(broadcast: SparkPlan): Boolean = broadcast match {
    case NativeBroadcast(_) => broadcast.isInstanceOf[BroadcastQueryStageExec]
    case BroadcastExchangeExec(_, rows) =>
      !rows.exists {
        case node @ (_: FileSourceScanExec | _: FilterExec | _: ProjectExec) =>
          node.subqueries.nonEmpty
        case _ => true
      }
    case _ => false
  }

  /** A clone keeps its logical node, so whichever copy starts first becomes the stage of the join. */
  private def again(broadcast: SparkPlan): SparkPlan = broadcast match {
    case stage: BroadcastQueryStageExec => stage.newReuseInstance(stage.id, stage.output)
    case exchange => exchange.clone()
  }
}
