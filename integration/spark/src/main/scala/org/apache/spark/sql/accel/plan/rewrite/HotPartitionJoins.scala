package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.{ShuffledJoin, SortMergeJoinExec}

/**
 * Plans the hot partitions of a join that outputs rows of its *other* side by whether they have a
 * match: a full outer join, or an outer, semi or anti join whose hot side is not the one that it
 * keeps. A task that sees one piece of the hot side cannot tell that. So these partitions leave the
 * join, and the plans made here yield their rows.
 *
 * For `a FULL JOIN b`, with a hot key in `a`:
 * {{{
 * Union
 * :- FullOuter join of the other partitions
 * :- LeftOuter join of each piece of a, with all of b's partition
 * +- Project nulls for a
 *    +- LeftAnti join
 *       :- Exchange of b's partition
 *       +- Exchange
 *          +- the distinct keys of each piece of a
 * }}}
 * If the hot key is null, both sides may be full of it, and so neither is repeated:
 * {{{
 * Union
 * :- FullOuter join of the other partitions
 * :- the rows with a null key in each piece of a, with nulls for b
 * :- the same for b
 * +- FullOuter join of the partition's remaining rows, through two new exchanges
 * }}}
 */
private final class HotPartitionJoins private (join: ShuffledJoin, layout: TaskLayout) {
  import HotPartitionJoins._

  private val left = Side(layout.inputs.head, join.leftKeys)
  private val right = Side(layout.inputs.last, join.rightKeys)

  private def branches(partitions: Seq[Int]): Seq[Branch] = {
    def hotKey(partition: Int) = layout.largest(partition).counts.hotKey(partition)
    val (nulls, values) = partitions.filter(hotKey(_).isDefined).partition { partition =>
      join.joinType == FullOuter && hotKey(partition).exists(_.isNull)
    }
    // With a condition, a match depends on more than the distinct keys.
    val byKeys = for {
      hot <- Seq(left, right) if join.condition.isEmpty
      own = values.filter(layout.largest(_) eq hot.input) if own.nonEmpty
    } yield Branch(own, byDistinctKeys(own, hot, if (hot eq left) right else left))
    nulls.map(partition => Branch(Seq(partition), withoutNulls(partition))) ++ byKeys
  }

  private def withoutNulls(partition: Int): Seq[SparkPlan] = {
    def where(side: Side)(condition: Expression => Expression) = {
      val hasNull = side.keys.map(IsNull(_): Expression).reduce(Or)
      FilterExec(condition(hasNull), pieces(side, Seq(partition)))
    }
    def rest(side: Side) = shuffled(where(side)(Not), side.keys, 1)
    val matched = joined(FullOuter, rest(left), left.keys, rest(right), right.keys)
    Seq(left, right).map(side => padded(where(side)(identity))) :+ matched
  }

  private def byDistinctKeys(partitions: Seq[Int], hot: Side, other: Side): Seq[SparkPlan] = {
    def searched(joinType: JoinType) = {
      val named = ProjectExec(hot.keys.map(Alias(_, "key")()), pieces(hot, partitions))
      val keys = named.output
      val distinct = HashAggregateExec(None, false, None, keys, Nil, Nil, 0, keys, named)
      val rows = shuffled(pieces(other, partitions), other.keys, partitions.size)
      joined(joinType, rows, other.keys, shuffled(distinct, keys, partitions.size), keys)
    }
    def paired(joinType: JoinType) = layout.read(
      joined(joinType, left.input.node, left.keys, right.input.node, right.keys),
      partitions.flatMap(layout.spread(_, hot.input)))
    join.joinType match {
      case FullOuter =>
        Seq(paired(if (hot eq left) LeftOuter else RightOuter), padded(searched(LeftAnti)))
      case LeftOuter | RightOuter => Seq(paired(Inner), padded(searched(LeftAnti)))
      case leftOnly => Seq(searched(leftOnly))
    }
  }

  private def pieces(side: Side, partitions: Seq[Int]): SparkPlan =
    side.input.reading(partitions.flatMap(side.input.pieces(_, layout.typical)))

  private def shuffled(rows: SparkPlan, keys: Seq[Expression], partitions: Int): SparkPlan =
    ShuffleExchangeExec(HashPartitioning(keys, partitions), rows)

  private def joined(
      joinType: JoinType,
      leftRows: SparkPlan,
      leftKeys: Seq[Expression],
      rightRows: SparkPlan,
      rightKeys: Seq[Expression]): SparkPlan = {
    def sorted(rows: SparkPlan, keys: Seq[Expression]) =
      SortExec(keys.map(SortOrder(_, Ascending)), global = false, rows)
    val (l, r) = (sorted(leftRows, leftKeys), sorted(rightRows, rightKeys))
    SortMergeJoinExec(leftKeys, rightKeys, joinType, join.condition, l, r)
  }

  /** The join's columns for rows of one side that have no match. */
  private def padded(rows: SparkPlan): SparkPlan = {
    val columns = join.output.map { column =>
      val own: Option[NamedExpression] = rows.output.find(_.exprId == column.exprId)
      own.getOrElse(Alias(Literal(null, column.dataType), column.name)())
    }
    ProjectExec(columns, rows)
  }
}

private object HotPartitionJoins {

  /** Plans that together yield the join's rows for these partitions. */
  final case class Branch(partitions: Seq[Int], plans: Seq[SparkPlan])

  private final case class Side(input: JoinInput, keys: Seq[Expression])

  /** The branches for those of `partitions` that can have one. */
  def apply(join: ShuffledJoin, layout: TaskLayout, partitions: Seq[Int]): Seq[Branch] = {
    val readsShuffles = join.children.zip(layout.inputs).forall {
      case (sort: SortExec, input) => sort.child eq input.node
      case (child, input) => child eq input.node
    }
    val isKnownType = join.joinType match {
      case FullOuter | LeftOuter | RightOuter | LeftExistence(_) => true
      case _ => false
    }
    if (readsShuffles && isKnownType && RowOrdering.isOrderable(join.leftKeys))
      new HotPartitionJoins(join, layout).branches(partitions)
    else Nil
  }
}
