package org.apache.spark.sql.accel.plan

import scala.collection.compat._

import org.apache.spark.sql.accel.exec.Partitions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.{FullOuter, LeftExistence}
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._

/**
 * What must be done to an operator whose native form would not meet an [[OrderRequirement]]: either
 * sort its output, or let Spark run it.
 */
private sealed trait OrderEnforcer extends Serializable

/** Knows, for each kind of operator, how its native form orders and places rows unlike Spark's. */
private object OrderEnforcer {
  final case class SortAfter(order: Seq[SortOrder]) extends OrderEnforcer
  final case class LeaveToSpark(reason: String) extends OrderEnforcer

  /**
   * The sort or the fallback that an operator needs, if any, and the order and placement of rows
   * that the operator requires of each of its children.
   */
  final case class Outcome(enforcer: Option[OrderEnforcer], inputs: Seq[OrderRequirement])

  /**
   * Decides whether `op` needs a sort or a fallback to yield rows in the required order and
   * partitions.
   *
   * @param adaptive whether adaptive execution runs the plan
   */
  def of(op: SparkPlan, required: OrderRequirement, adaptive: Boolean): Outcome = op match {
    case _ if required.isEmpty => native(op, required)
    case shuffle: ShuffleExchangeExec => ofShuffle(shuffle, required, adaptive)
    case join: BaseJoinExec => ofJoin(join, required)
    case aggregate: BaseAggregateExec => ofAggregate(aggregate, required)
    case sort: SortExec => ofSort(sort, required)
    case _: TakeOrderedAndProjectExec =>
      if (required.order == Order.Exact)
        onSpark(op, required, "the order of rows with equal sort keys")
      else native(op, OrderRequirement.Empty)
    // Spark's ExpandExec yields all copies of one row together. The engine yields one copy of a
    // whole batch, and then the next copy.
    case _: ExpandExec if required.order >= Order.FirstRows =>
      onSpark(op, required, "the order of this operator's rows")
    // A projection of constants, as in EXISTS and Dataset.isEmpty, yields identical rows. Their
    // order cannot be observed.
    case project: ProjectExec if project.projectList.forall(isConstant) =>
      native(
        op,
        if (required.placement == Placement.Exact) required.unordered else OrderRequirement.Empty)
    case _ if required.order < Order.Exact && op.requiredChildOrdering.exists(_.nonEmpty) =>
      native(op, required.unordered)
    case _ => native(op, required)
  }

  private def ofShuffle(
      shuffle: ShuffleExchangeExec,
      required: OrderRequirement,
      adaptive: Boolean): Outcome =
    shuffle.outputPartitioning match {
      // REBALANCE promises only partitions of a certain size, and not which rows each one holds.
      case _: RoundRobinPartitioning
          if shuffle.shuffleOrigin == REBALANCE_PARTITIONS_BY_NONE && required.placement < Placement.Exact =>
        native(shuffle, OrderRequirement.Empty)
      // Before a round-robin shuffle, Spark sorts each task's rows by the hash of their UnsafeRow
      // bytes; see ShuffleExchangeExec.prepareShuffleDependency. The engine cannot copy that. After
      // that sort, only the task that holds a row matters, and not the row's position.
      case RoundRobinPartitioning(n) if n > 1 =>
        val distributed =
          required.and(OrderRequirement(Placement.Approximate, Order.Unobserved, required.observer))
        val input =
          if (shuffle.conf.sortBeforeRepartition) distributed.unordered
          else distributed.and(OrderRequirement.wholePartitions(required.observer))
        Outcome(fallBack(required, "the partition to which round robin sends each row"), Seq(input))
      // Adaptive execution merges and splits partitions by their compressed size, which depends on
      // Spark's format and on the order of the rows.
      case keyed @ (_: HashPartitioning | _: RangePartitioning)
          if required.placement == Placement.Exact && adaptive && keyed.numPartitions > 1 &&
            shuffle.shuffleOrigin != REPARTITION_BY_NUM =>
        val enforcer =
          fallBack(required, "how adaptive execution merges and splits this shuffle's partitions")
        Outcome(enforcer, Seq(OrderRequirement.exact(required.observer)))
      // A shuffle block holds its rows in the order in which the map task yielded them.
      case _ if required.order == Order.Exact => native(shuffle, required)
      case _ if required.order == Order.ByKeys =>
        native(shuffle, required.copy(placement = Placement.Unobserved))
      case _ => native(shuffle, OrderRequirement.Empty)
    }

  /**
   * A native join is always a hash join. It may choose a different build side than Spark, and it
   * reorders all rows when it spills. A broadcast join that does not spill yields its probe side in
   * Spark's order, which is enough for a limit.
   */
  private def ofJoin(join: BaseJoinExec, required: OrderRequirement): Outcome = {
    val isExact = required.order == Order.Exact
    val enforcer = join match {
      case _: BroadcastHashJoinExec | _: BroadcastNestedLoopJoinExec
          if required.order == Order.FirstRows && required.placement < Placement.Exact && Partitions
            .gatheredSide(join)
            .isEmpty =>
        None
      case _ if required.order >= Order.FirstRows =>
        fallBack(required, "the order of this operator's rows")
      case _ if required.placement == Placement.Exact && Partitions.gatheredSide(join).isDefined =>
        fallBack(required, "the partition in which this join yields each row")
      case merge: SortMergeJoinExec if required.order == Order.ByKeys => sortAfter(keyOrder(merge))
      case _ => None
    }
    def streaming(buildsLeft: Boolean) = {
      val onlyProbed = !buildsLeft && LeftExistence.unapply(join.joinType).isDefined
      val build = if (isExact && !onlyProbed) required else OrderRequirement.Empty
      if (buildsLeft) Seq(build, required) else Seq(required, build)
    }
    val inputs = join match {
      case hash: BroadcastHashJoinExec => streaming(hash.buildSide == BuildLeft)
      case loop: BroadcastNestedLoopJoinExec => streaming(loop.buildSide == BuildLeft)
      case _ => join.children.map(_ => if (isExact) required else required.unordered)
    }
    Outcome(enforcer, inputs)
  }

  /**
   * The order in which Spark's merge join yields rows. A full outer join declares no order, but in
   * fact yields each row in the order of whichever side's key is not null.
   */
  private def keyOrder(join: SortMergeJoinExec): Seq[SortOrder] =
    if (join.joinType != FullOuter) join.outputOrdering
    else join.leftKeys.lazyZip(join.rightKeys).map((l, r) => ascending(Coalesce(Seq(l, r))))

  private def ofAggregate(aggregate: BaseAggregateExec, required: OrderRequirement): Outcome = {
    lazy val keys = keyOrder(aggregate)
    def sorted = Outcome(sortAfter(keys), Seq(required.unordered))
    // Sorting by the keys fixes the order only if no two rows have the same keys. That rules out a
    // partial aggregate, whose native form may yield a group twice.
    def hasUniqueKeys = aggregate.requiredChildDistributionExpressions.isDefined &&
      keys.size == aggregate.groupingExpressions.size
    aggregate match {
      case _ if aggregate.groupingExpressions.isEmpty => native(aggregate, OrderRequirement.Empty)
      case _ if required.order == Order.Unobserved => native(aggregate, required)
      case _: SortAggregateExec if required.order == Order.ByKeys || hasUniqueKeys => sorted
      case _: SortAggregateExec =>
        onSpark(aggregate, required, "the order of this aggregate's groups")
      case _ if required.order == Order.Exact =>
        onSpark(aggregate, required, "the order of this aggregate's groups")
      // Spark's ObjectAggregationIterator falls back to sorting, by default at 128 groups.
      case _: ObjectHashAggregateExec => sorted
      // A hash aggregate yields groups in the order of their first rows. After a shuffle, those
      // rows have no fixed order in Spark either.
      case _
          if aggregate.child.isInstanceOf[Exchange] || Fallbacks.isStageOutput(aggregate.child) =>
        native(aggregate, required.unordered)
      case _ => native(aggregate, required.orderAtMost(Order.ByKeys))
    }
  }

  /**
   * Ascending order by the leading grouping keys, up to the first key that is not in the output.
   */
  private def keyOrder(aggregate: BaseAggregateExec): Seq[SortOrder] = {
    val columns = aggregate.groupingExpressions.map(_.toAttribute).map { key =>
      aggregate.resultExpressions.find {
        case Alias(value, _) => value.semanticEquals(key)
        case column => column.semanticEquals(key)
      }
    }
    columns.takeWhile(_.isDefined).flatten.map(column => ascending(column.toAttribute))
  }

  /**
   * Spark's sort and the engine's are both stable, so rows with equal keys keep their input order.
   */
  private def ofSort(sort: SortExec, required: OrderRequirement): Outcome = {
    val keys = AttributeSet(sort.sortOrder.map(_.child).collect { case key: Attribute => key })
    // Spark's radix sort is not stable when a key is null: UnsafeInMemorySorter.insertRecord makes
    // room for such a row by moving the first row with a non-null key to the end.
    def movesRowsForNulls = sort.sortOrder match {
      case Seq(key) =>
        key.child.nullable && sort.conf.enableRadixSort &&
        SortPrefixUtils.canSortFullyWithPrefix(key)
      case _ => false
    }
    if (sort.outputSet.subsetOf(keys)) native(sort, required.unordered)
    else if (required.order < Order.Exact) {
      native(sort, if (sort.global) required.unordered else required.orderAtMost(Order.ByKeys))
    } else if (movesRowsForNulls) onSpark(sort, required, "the order of rows with equal sort keys")
    else native(sort, required)
  }

  private def isConstant(column: NamedExpression) =
    column.references.isEmpty && column.deterministic

  private def ascending(key: Expression) = SortOrder(key, Ascending)

  private def native(op: SparkPlan, input: OrderRequirement) =
    Outcome(None, op.children.map(_ => input))

  private def onSpark(op: SparkPlan, required: OrderRequirement, what: String) =
    Outcome(fallBack(required, what), op.children.map(_ => required))

  private def fallBack(required: OrderRequirement, what: String): Option[OrderEnforcer] =
    Some(
      LeaveToSpark(
        s"${required.observer} depends on $what, which only Spark's operator reproduces exactly"))

  private def sortAfter(order: Seq[SortOrder]): Option[OrderEnforcer] =
    Option.when(order.nonEmpty)(SortAfter(order))
}
