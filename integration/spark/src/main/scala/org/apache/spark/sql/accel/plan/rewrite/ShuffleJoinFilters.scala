package org.apache.spark.sql.accel.plan.rewrite

import scala.collection.compat._

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.{NativeBroadcast, NativeShuffle}
import org.apache.spark.sql.accel.plan.{DynamicPruning, ObservedOrder}
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.{Candidate, Origin}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, Statistics}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{ExchangeQueryStageExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.internal.SQLConf

/**
 * Filters the large side of a shuffled join by the keys of its small side, before the large side
 * is shuffled.
 *
 * Spark starts both shuffles of a join together, so it has already written the large side when it
 * learns that the other side is small. This rewrite holds the large side's shuffle back instead:
 * it hides that shuffle in a [[HeldShuffleExec]] until the side that looks selective has run.
 *
 * For example, take `sales JOIN items USING (item) WHERE items.color = 'red'`, where both tables
 * are too large to broadcast. The plans below leave out the join's sorts.
 *
 * Step 1. Only `items` has a filter, so the shuffle of `sales` is held. Adaptive execution sees a
 * leaf in its place, and starts only the shuffle of `items`:
 * {{{
 * Before:                           After:
 * SortMergeJoin                     SortMergeJoin
 * :- Exchange                       :- HeldShuffle (hides: Exchange, Scan sales)
 * :  +- Scan sales                  +- Exchange
 * +- Exchange                          +- Filter color = 'red'
 *    +- Filter color = 'red'              +- Scan items
 *       +- Scan items
 * }}}
 * Step 2. When that stage has finished, adaptive execution plans the query anew from its logical
 * plan, which has no held shuffle, and calls this rewrite again. The size of the red items is
 * known by then, and there are three cases:
 *
 *   - They are small enough to broadcast. Spark itself plans a broadcast join, and `sales` is never
 *     shuffled.
 *   - They have too many keys to filter by. The shuffle of `sales` runs as Spark planned it.
 *   - They are too large to broadcast, but their keys alone are not. The keys go to a semi join
 *     below the shuffle, and the engine passes them on to the scan as a runtime filter:
 * {{{
 * SortMergeJoin
 * :- Exchange
 * :  +- BroadcastHashJoin LeftSemi on item
 * :     :- Scan sales
 * :     +- BroadcastExchange
 * :        +- Project item
 * :           +- ShuffleQueryStage of the red items, reused
 * +- ShuffleQueryStage of the red items
 * }}}
 * The semi join is part of the stage's plan, so Spark never mistakes the filtered shuffle for an
 * unfiltered one that another join could reuse.
 *
 * Step 3. Adaptive execution may reject the new plan as more costly, and keep the plan of step 1.
 * [[HeldShuffleExec.Unwrap]] then puts the shuffle back, and it runs as part of the join's stage.
 *
 * Neither shuffle need be a direct input of the join. [[KeyLineage]] follows the keys down through
 * aggregates and other joins, so the held shuffle may be that of a subquery's `GROUP BY`.
 */
private object ShuffleJoinFilters extends Rewrite("ShuffleJoinFilters") {
  import JoinFilters._

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val candidates = candidatesOf(plan, session.sessionState.conf)
    lazy val order = new ShuffleOrder(candidates)
    def addFilters(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec if ShuffleOrder.isReady(shuffle.child) =>
        if (order.waits(shuffle)) HeldShuffleExec(shuffle)
        else filtered(shuffle, candidates.filter(_.target.exchange eq shuffle))
      case _: ShuffleExchangeExec =>
        node.mapChildren(addFilters) match {
          // Only held shuffles keep this one from starting, and Spark cannot see them.
          case shuffle: ShuffleExchangeExec if ShuffleOrder.isReady(shuffle.child) =>
            HeldShuffleExec(shuffle)
          case other => other
        }
      // Leave broadcasts unchanged, or partition pruning would not find them; see DynamicPruning.
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => node
      case _ => node.mapChildren(addFilters)
    }
    if (candidates.nonEmpty && !isObserved(plan)) addFilters(plan) else plan
  }

  /**
   * The most keys that a filter may have. A hash table of this many takes about 100 MB of each
   * executor's memory pool.
   */
  private val MaxKeys = 4L << 20
  private val MaxKeyBytes = 32L << 20

  /**
   * The filtered side must read at least this many bytes for each key of the filter. A stored row
   * takes some tens of bytes, so that is a few rows for each key.
   */
  private val MinBytesPerKey = 150

  /** The filters that are worth having, each with only the sources that may supply its keys. */
  private def candidatesOf(plan: SparkPlan, conf: SQLConf): Seq[Candidate] = {
    val shuffles = new Shuffles(plan)
    lazy val large = plan.collect {
      case shuffle: ShuffleExchangeExec if areAllowed(conf) && isWorthFiltering(shuffle, conf) =>
        shuffle
    }
    for {
      join <- plan.collect { case join: BaseJoinExec if large.nonEmpty && !isFilter(join) => join }
      Candidate(target, sources) <- KeyLineage.candidates(join)
      if large.exists(_ eq target.exchange)
      if !mergeJoinsAbove(target.exchange, join).exists(ObservedOrder.isObserved)
      selective = sources.filter(source => canSupplyKeys(source.exchange))
      // If two joins share a shuffle, two filtered copies may cost more than the shared one.
      if selective.nonEmpty && !shuffles.isShared(target.exchange)
    } yield Candidate(target, selective)
  }

  /** Filters the input of `shuffle` by the smallest usable source of each of its candidates. */
  private def filtered(shuffle: ShuffleExchangeExec, candidates: Seq[Candidate]): SparkPlan = {
    val filters = candidates.flatMap { case Candidate(target, sources) =>
      sources.flatMap(keysOf).minByOption(_.count).map(target.column -> _)
    }
    val child = filters.sortBy(_._2.count).foldLeft(shuffle.child) { case (rows, (column, keys)) =>
      val helps = keys.count <= maxKeys(rows) && !reads(rows, keys.stage)
      if (helps) filterByKeys(rows, column, keys.stage, keys.column) else rows
    }
    shuffle.withNewChildren(Seq(child))
  }

  /** The most keys that are worth collecting. If a join already drops rows, a tenth may be left. */
  private def maxKeys(rows: SparkPlan): BigInt = {
    val isThinned = rows.exists(isFilter) ||
      rows.flatMap(BroadcastKeys.of).exists(keys => isSelective(keys.broadcast))
    (inputBytes(rows) / MinBytesPerKey / (if (isThinned) 10 else 1)).min(MaxKeys)
  }

  private final case class Keys(stage: ExchangeQueryStageExec, column: Attribute, count: BigInt)

  /** The keys of `source`, if it is a finished native stage from which a filter can take them. */
  private def keysOf(source: Origin): Option[Keys] = source.exchange match {
    case stage: ExchangeQueryStageExec =>
      def isUsable(rows: Statistics) = stage match {
        case NativeShuffle(_) => fitsDriver(source.column, rows)
        case NativeBroadcast(_) => isKeyedBy(stage, source.column)
        case _ => false
      }
      stage.computeStats().filter(isUsable).flatMap(_.rowCount).map(Keys(stage, source.column, _))
    case _ => None
  }

  /** Whether `rows` have already met `stage`, in a join or in a filter. */
  private def reads(rows: SparkPlan, stage: SparkPlan): Boolean = {
    val exchange = everyNode(stage).head
    everyNode(rows).exists(_ eq exchange)
  }

  /** Whether the driver can collect the keys. */
  private def fitsDriver(key: Attribute, rows: Statistics): Boolean = {
    val fixedWidth = rows.rowCount.filter(_ => UnsafeRow.isFixedLength(key.dataType))
    val bytes = fixedWidth.fold(rows.sizeInBytes)(_ * key.dataType.defaultSize)
    val maxResultSize = SparkEnv.get.conf.get(config.MAX_RESULT_SIZE)
    bytes <= MaxKeyBytes && (maxResultSize <= 0 || bytes <= maxResultSize / 4)
  }

  private def filterByKeys(
      rows: SparkPlan,
      column: Attribute,
      source: ExchangeQueryStageExec,
      key: Attribute): SparkPlan = source match {
    case _: ShuffleQueryStageExec =>
      val keys = ProjectExec(Seq(Alias(key, key.name)()), reuse(source))
      val broadcast = BroadcastExchangeExec(keyedBy(keys.output.head, keys.output), keys)
      // Adaptive execution needs a logical node for every stage, and replaces that node by the stage
      // when it plans anew. Link the broadcast to a dummy, so that the query loses no node.
      broadcast.setLogicalLink(LocalRelation(keys.output))
      semiJoin(rows, column, broadcast, keys.output.head)
    case _ => semiJoin(rows, column, reuse(source), key)
  }
}
