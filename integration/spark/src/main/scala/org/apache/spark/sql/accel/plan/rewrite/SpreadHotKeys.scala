package org.apache.spark.sql.accel.plan.rewrite

import scala.collection.compat._

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.Retries
import org.apache.spark.sql.accel.plan.{ObservedOrder, OrderRequirement, RowOrder}
import org.apache.spark.sql.accel.table.{CountRows, TableWriteExec}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.{FullOuter, InnerLike, RightOuter}
import org.apache.spark.sql.catalyst.plans.logical.{Join, RepartitionOperation}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, ShuffledJoin}
import org.apache.spark.sql.execution.python.EvalPythonExec
import org.apache.spark.sql.internal.SQLConf

/**
 * Spreads a join's hot partitions over several tasks. Spark's `OptimizeSkewedJoin` does so by
 * bytes, and a repeated key compresses to almost nothing. This rewrite goes by the rows that the
 * native shuffles have counted.
 *
 * Each new task reads a piece of the side that is hot, and all of the other side's partition:
 * {{{
 * sales LEFT JOIN items, where partition 1 of sales is hot
 *
 * Before:  task   0   1   2        After:  task   0   1    2    3    4
 *          sales  p0  p1  p2               sales  p0  p1a  p1b  p1c  p2
 *          items  p0  p1  p2               items  p0  p1   p1   p1   p2
 * }}}
 * Joins on the same key that share a stage are spread together. If the join must know whether a row
 * of the repeated side has a match in any piece, [[HotPartitionJoins]] builds more operators.
 *
 * The rows of one key are then no longer in one partition. So the rewrite reaches a join only
 * through operators that treat each row alike wherever it is, and Spark validates the result; see
 * [[SpreadJoinExec]].
 */
private object SpreadHotKeys extends Rewrite("SpreadHotKeys") {

  override def rewriteReads(stage: SparkPlan, session: SparkSession): SparkPlan = {
    val conf = session.sessionState.conf
    val cores = conf
      .getConf(SQLConf.LEAF_NODE_DEFAULT_PARALLELISM)
      .getOrElse(session.sparkContext.defaultParallelism)
    def layoutOf(join: ShuffledJoin) = inputsOf(join)
      .filter(inputs => inputs.exists(!_.counts.isEven) && inputs.map(_.tasks).distinct.size == 1)
      .map(new TaskLayout(_, conf.getConf(AccelConf.HotKeyRows), cores))

    def rewrite(node: SparkPlan): SparkPlan = node match {
      case _ if observesPartitions(node) => node
      case join: ShuffledJoin =>
        layoutOf(join).flatMap(spread(join, _, RowOrder.isSortedIn(stage))).getOrElse(join)
      case merge: BaseAggregateExec if merge.requiredChildDistributionExpressions.isDefined =>
        val pays = merge.collectFirst { case join: ShuffledJoin => join }.exists { join =>
          merge.groupingExpressions.size <= join.leftKeys.size &&
          layoutOf(join).exists(_.leavesCoresIdle)
        }
        if (pays) regrouped(merge, rewrite(merge.child), cores) else merge
      case _: ProjectExec | _: FilterExec | _: SortExec | _: ExpandExec | _: GenerateExec |
          _: BaseAggregateExec | _: BroadcastHashJoinExec | _: UnionExec | _: EvalPythonExec |
          _: TakeOrderedAndProjectExec | Write() =>
        node.mapChildren(rewrite)
      case _ => node
    }
    val isWanted = conf.getConf(SQLConf.SKEW_JOIN_ENABLED) &&
      stage.exists(_.isInstanceOf[ShuffledJoin]) && !stage.exists(repartitions)
    if (isWanted) rewrite(stage) else stage
  }

  private object Write {
    def unapply(op: SparkPlan): Boolean = op match {
      case _: DataWritingCommandExec | _: WriteFilesExec | _: TableWriteExec => true
      case _ => false
    }
  }

  /** A write may get more files, as it does when Spark splits a partition. */
  private def observesPartitions(op: SparkPlan): Boolean =
    ObservedOrder.fallbackReason(op).isDefined || !OrderRequirement.ofExpressions(op).isEmpty ||
      !OrderRequirement.ofOperator(op).isEmpty && !Write.unapply(op)

  /**
   * Whether the user repartitions the rows of a join. Spark removes that shuffle if the join
   * already has its partitioning, and the physical plan then does not show it.
   */
  private def repartitions(op: SparkPlan): Boolean =
    op.children.nonEmpty && op.logicalLink.exists(_.exists {
      case repartition: RepartitionOperation => repartition.exists(_.isInstanceOf[Join])
      case _ => false
    })

  /**
   * The shuffles whose partitions `plan` reads side by side. None if it reads anything else, or has
   * an operator that must not see a row twice.
   */
  private def inputsOf(plan: SparkPlan): Option[Seq[JoinInput]] =
    JoinInput.of(plan).map(Seq(_)).orElse {
      val children = partitioned(plan).map(inputsOf)
      val mayRepeat = Retries.givesSameRows(plan) && !plan.isInstanceOf[UnionExec] &&
        !CountRows.isIn(plan) && ObservedOrder.fallbackReason(plan).isEmpty
      Option.when(mayRepeat && children.nonEmpty && children.forall(_.isDefined)) {
        children.flatMap(_.get)
      }
    }

  /** The children of `op`, apart from a broadcast. */
  private def partitioned(op: SparkPlan): Seq[SparkPlan] = op match {
    case join: BroadcastHashJoinExec =>
      Seq(if (join.buildSide == BuildLeft) join.right else join.left)
    case _ => op.children
  }

  /** Whether `plan` gives the same rows in all if it is run on each piece of `input` in turn. */
  private def canSplit(plan: SparkPlan, input: JoinInput): Boolean = (plan eq input.node) || {
    val children = plan match {
      case join: ShuffledJoin =>
        join.joinType match {
          case _: InnerLike => join.children
          case FullOuter => Nil
          case RightOuter => Seq(join.right)
          case _ => Seq(join.left)
        }
      case _: BaseAggregateExec => Nil
      case _ => partitioned(plan)
    }
    children.exists(canSplit(_, input))
  }

  /** @param keepsOrder whether the query may rely on the order of the join's rows */
  private def spread(
      join: ShuffledJoin,
      layout: TaskLayout,
      keepsOrder: Boolean): Option[SparkPlan] = {
    val (simple, others) = layout.hot.partition(p => canSplit(join, layout.largest(p)))
    val pieces = simple.map(p => p -> layout.spread(p, layout.largest(p))).filter(_._2.size > 1)
    val apart = HotPartitionJoins(join, layout, others)
    val replaced = pieces.map(_._1) ++ apart.flatMap(_.partitions)
    Option.when(replaced.nonEmpty) {
      val main = layout.read(join, layout.tasksWithout(replaced) ++ pieces.flatMap(_._2))
      val all = if (apart.isEmpty) main else UnionExec(main +: apart.flatMap(_.plans))
      val needsSort = apart.nonEmpty && keepsOrder && join.outputOrdering.nonEmpty
      SpreadJoinExec(if (needsSort) SortExec(join.outputOrdering, global = false, all) else all)
    }
  }

  /**
   * Gives the final phase of an aggregate its groups through a new shuffle, if the join below has
   * been spread. The partial phase has by then reduced a hot key to one row for each task.
   */
  private def regrouped(merge: BaseAggregateExec, rows: SparkPlan, cores: Int): SparkPlan = {
    val required = merge.requiredChildDistribution.head
    val isPartial = rows.isInstanceOf[BaseAggregateExec] && merge.requiredChildOrdering.head.isEmpty
    val input =
      if (rows.outputPartitioning.satisfies(required)) rows
      else if (!isPartial) merge.child
      else {
        val partitions = merge.child.outputPartitioning.numPartitions.max(cores)
        ShuffleExchangeExec(required.createPartitioning(partitions), rows)
      }
    merge.withNewChildren(Seq(input))
  }
}
