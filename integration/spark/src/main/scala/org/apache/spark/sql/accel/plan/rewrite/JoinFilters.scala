package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.{DynamicPruning, ObservedOrder, Streams}
import org.apache.spark.sql.accel.table.{CountRows, TableFormats}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.BuildRight
import org.apache.spark.sql.catalyst.plans.LeftSemi
import org.apache.spark.sql.catalyst.plans.physical.{BroadcastMode, BroadcastPartitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{ExchangeQueryStageExec, QueryStageExec}
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.internal.SQLConf

/**
 * What the rewrites that add join filters share. A join filter is an extra semi join below an
 * exchange, which drops the rows that a later join would find no match for.
 */
private[plan] object JoinFilters extends PredicateHelper {

  /**
   * Removes the join filters (semi joins added only to drop rows early) that did not become native,
   * since on Spark they would gain little.
   */
  def removeNonNative(stage: SparkPlan): SparkPlan = stage.transformDown {
    case join: BroadcastHashJoinExec if isFilter(join) => removeNonNative(join.left)
  }

  /** Removes the join filters that would change an observed order; see [[mergeJoinsAbove]]. */
  def removeObserved(stage: SparkPlan): SparkPlan = stage.transformUp {
    case join: BroadcastHashJoinExec
        if isFilter(join) && ObservedOrder.fallbackReason(join).isDefined =>
      join.left
  }

  /**
   * The merge joins of `plan` whose input a filter on the exchange `target` would shrink. Adaptive
   * execution might then broadcast that input where Spark merges, and the rows would lose the order
   * of their keys. So there must be no filter if the order of any of these joins is observed.
   */
  def mergeJoinsAbove(target: SparkPlan, plan: SparkPlan): Seq[SparkPlan] =
    plan.collect { case join: SortMergeJoinExec if join.exists(_ eq target) => join }

  def isFilter(op: SparkPlan): Boolean = op.getTagValue(AccelExec.JoinFilter).isDefined

  /**
   * Builds a join filter: a semi join that keeps those of `rows` whose value in `column` occurs in
   * the column `key` of the broadcast `keys`.
   */
  def semiJoin(rows: SparkPlan, column: Attribute, keys: SparkPlan, key: Attribute): SparkPlan = {
    val join = BroadcastHashJoinExec(Seq(column), Seq(key), LeftSemi, BuildRight, None, rows, keys)
    join.setTagValue(AccelExec.JoinFilter, ())
    join
  }

  /** How a broadcast of `columns` is built for a join whose only key is `key`. */
  def keyedBy(key: Attribute, columns: Seq[Attribute]): BroadcastMode =
    HashedRelationBroadcastMode(
      BindReferences.bindReferences(HashJoin.rewriteKeyExpr(Seq(key)), columns))

  /** Whether `plan` is a broadcast for a join whose only key is `key`. */
  def isKeyedBy(plan: SparkPlan, key: Attribute): Boolean =
    plan.outputPartitioning == BroadcastPartitioning(keyedBy(key, plan.output))

  /** A second use of `stage`, which has started. */
  def reuse(stage: ExchangeQueryStageExec): SparkPlan =
    stage.newReuseInstance(stage.id, stage.output)

  /**
   * Whether the settings allow join filters. Such a semi join needs broadcasts, and relies on Spark
   * to reuse the exchange that has its keys.
   */
  def areAllowed(conf: SQLConf): Boolean =
    conf.exchangeReuseEnabled && conf.autoBroadcastJoinThreshold >= 0

  /**
   * Whether the query has a `Dataset.observe`, which rules out join filters. The observed rows must
   * be counted once and in full, and adaptive execution discards the observation if a filter makes
   * a join's input empty. The same holds for the rows that a stream reports as its progress.
   */
  def isObserved(plan: SparkPlan): Boolean =
    everyNode(plan).exists(op => op.isInstanceOf[CollectMetricsExec] || Streams.isStreaming(op))

  /**
   * Whether `shuffle` is large, was added by Spark rather than by the user, and may run natively. A
   * shuffle above a dynamically pruned scan does not qualify: Spark plans the pruning while the
   * shuffle is still held, and would not see the scan. Nor does one whose rows a table format
   * counts, since a held shuffle may never run.
   */
  def isWorthFiltering(shuffle: ShuffleExchangeExec, conf: SQLConf): Boolean =
    shuffle.shuffleOrigin == ENSURE_REQUIREMENTS && ObservedOrder.fallbackReason(shuffle).isEmpty &&
      isLarge(shuffle, conf) && !DynamicPruning.isIn(shuffle) && !countsRows(shuffle)

  def isLarge(plan: SparkPlan, conf: SQLConf): Boolean =
    inputBytes(plan) > conf.getConf(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES)

  def countsRows(plan: SparkPlan): Boolean = everyNode(plan).exists(CountRows.isIn)

  /**
   * Whether `plan` may supply the keys of a filter. It must be selective, and it must yield the
   * same keys if Spark recomputes it, since rows have already been dropped by the first set of
   * keys.
   */
  def canSupplyKeys(plan: SparkPlan): Boolean = isSelective(plan) && isRepeatable(plan)

  /** Whether `plan` yields the same rows each time, having no limit, sample or random value. */
  def isRepeatable(plan: SparkPlan): Boolean = everyNode(plan).forall {
    case _: LimitExec | _: TakeOrderedAndProjectExec | _: SampleExec => false
    case node => node.expressions.forall(_.deterministic)
  }

  def isSelective(plan: SparkPlan): Boolean = everyNode(plan).exists(selects)

  /** Whether `op` is a filter, other than a null check or one that drops deleted rows. */
  def selects(op: SparkPlan): Boolean = op match {
    case filter: FilterExec =>
      splitConjunctivePredicates(filter.condition).exists { conjunct =>
        !conjunct.isInstanceOf[IsNotNull] && !TableFormats.all.exists(_.dropsDeletedRows(conjunct))
      }
    case ScanSource(source) => source.isSelective
    case _ => false
  }

  /** The size of the largest table or finished stage that `plan` reads. */
  def inputBytes(plan: SparkPlan): BigInt = plan
    .collectLeaves()
    .map {
      case ScanSource(source) => source.sizeInBytes
      case stage: QueryStageExec =>
        stage.computeStats().fold(inputBytes(stage.plan))(_.sizeInBytes)
      case reused: ReusedExchangeExec => inputBytes(reused.child)
      case native: AccelExec => inputBytes(native.original)
      case _ => BigInt(0)
    }
    .max

  /** The operators of `plan` and of the stages below it, as Spark planned them. */
  def everyNode(plan: SparkPlan): Seq[SparkPlan] = plan.flatMap {
    case stage: QueryStageExec => everyNode(stage.plan)
    case reused: ReusedExchangeExec => everyNode(reused.child)
    case native: AccelExec => Seq(native.original)
    case node => Seq(node)
  }
}
