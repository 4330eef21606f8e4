package org.apache.spark.sql.accel.plan.rewrite

import scala.collection.compat._

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.NativeShuffle
import org.apache.spark.sql.accel.plan.DynamicPruning
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.ShuffleColumn
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, Statistics}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{QueryStageExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._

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
 */
private object ShuffleJoinFilters extends Rewrite("ShuffleJoinFilters") {
  import JoinFilters._

  override def rewriteQuery(plan: SparkPlan, session: SparkSession): SparkPlan = {
    val conf = session.sessionState.conf
    lazy val candidates = plan.collect { case join: ShuffledJoin =>
      KeyLineage.candidates(join)
    }.flatten
    lazy val shuffles = everyShuffle(plan)
    def addFilters(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec if isReady(shuffle.child) =>
        val own =
          candidates.filter(c => (c.target.shuffle eq shuffle) && canSupplyKeys(c.source.shuffle))
        // If two joins share this shuffle, two filtered copies may cost more than the shared one.
        def isShared = shuffles.count(_.sameResult(shuffle)) > 1
        if (own.isEmpty || !isWorthFiltering(shuffle, conf) || isShared) {
          shuffle
        } else if (own.exists(candidate => shouldRunFirst(candidate.source.shuffle, shuffle))) {
          HeldShuffleExec(shuffle)
        } else filtered(shuffle, own)
      // Leave broadcasts unchanged, or partition pruning would not find them; see DynamicPruning.
      case _: BroadcastExchangeExec if DynamicPruning.isIn(plan) => node
      case _ => node.mapChildren(addFilters)
    }
    if (areAllowed(conf) && candidates.nonEmpty && !isObserved(plan)) addFilters(plan) else plan
  }

  /**
   * The most keys that a filter may have. A hash table of this many takes about 100 MB of each
   * executor's memory pool.
   */
  private val MaxKeys = 4L << 20
  private val MaxKeyBytes = 32L << 20

  /**
   * The filtered side must read at least this many bytes for each key of the filter. A stored row
   * takes some tens of bytes, so that is about ten rows for each key.
   */
  private val MinBytesPerKey = 300

  /**
   * Filters the input of `shuffle` by the keys of the joins' other sides. It adds one semi join for
   * each of those sides that is a finished native shuffle with few enough keys.
   */
  private def filtered(
      shuffle: ShuffleExchangeExec,
      candidates: Seq[KeyLineage.Candidate]): SparkPlan = {
    val maxKeys = (inputBytes(shuffle) / MinBytesPerKey).min(MaxKeys)
    val sources = candidates.collect {
      case KeyLineage.Candidate(target, ShuffleColumn(stage @ NativeShuffle(_), key)) =>
        (target.column, stage.asInstanceOf[ShuffleQueryStageExec], key)
    }
    val child = sources.distinctBy(_._2.id).foldLeft(shuffle.child) {
      case (rows, (column, stage, key))
          if stage
            .computeStats()
            .exists(s => s.rowCount.exists(_ <= maxKeys) && fitsDriver(key, s)) =>
        filterByKeys(rows, column, stage.newReuseInstance(stage.id, stage.output), key)
      case (rows, _) => rows
    }
    shuffle.withNewChildren(Seq(child))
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
      source: SparkPlan,
      key: Attribute): SparkPlan = {
    val keys = ProjectExec(Seq(Alias(key, key.name)()), source)
    val bound = BindReferences.bindReferences(HashJoin.rewriteKeyExpr(keys.output), keys.output)
    val broadcast = BroadcastExchangeExec(HashedRelationBroadcastMode(bound), keys)
    // Adaptive execution needs a logical node for every stage, and replaces that node by the stage
    // when it plans anew. Link the broadcast to a dummy, so that the query loses no node.
    broadcast.setLogicalLink(LocalRelation(keys.output))
    semiJoin(rows, column, broadcast, keys.output.head)
  }

  /** Whether every stage that `plan` reads has finished, so that a shuffle of `plan` can start. */
  private def isReady(plan: SparkPlan): Boolean = !plan.exists {
    case stage: QueryStageExec => !stage.isMaterialized
    case _: Exchange | _: InMemoryTableScanExec => true
    case _ => false
  }

  /**
   * Whether the shuffle `target` should be held until the selective shuffle `source` has finished.
   * If both are selective, the smaller runs first, so two shuffles never wait for each other.
   */
  private def shouldRunFirst(source: SparkPlan, target: SparkPlan): Boolean =
    !isReady(source) && (!isSelective(target) || inputBytes(source) < inputBytes(target))
}
