package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.{AccelExec, ResultToRowsExec}
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.{Fallbacks, ResultUse}
import org.apache.spark.sql.accel.search.ScanIndex
import org.apache.spark.sql.accel.translate.AggregateCalls
import org.apache.spark.sql.accel.translate.functions.OrderDependence.Independent
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils

/**
 * Runs neighbouring tasks of a scan as one, if each would have little to do. Spark sizes a task by
 * whole files, but a native task that reads a few columns takes only some tens of milliseconds, and
 * one whose splits a search index rules out takes less than Spark needs to start it.
 * {{{
 * Before:  task   0  1  2  3  4  5  6  7        After:  task   0     1
 *          split  a  b  c  d  e  f  g  h                split  abcd  efgh
 * }}}
 * A scan with too few tasks for that may have its splits dealt out more evenly, by `EvenTasks`.
 * The rows keep their order. The rewrite only tags each scan, and the tag takes effect in
 * `Subtree.inAnyTasks`. The plan's own RDD keeps Spark's partitions, since a user who has collected
 * a DataFrame may go on to take its RDD.
 */
private object CombineScanTasks extends Rewrite("CombineScanTasks") {

  /**
   * The most tasks that become one. Should all the matching rows lie in its splits, a native task
   * of four is still no slower than one of Spark's.
   */
  private val MostIfNarrow = 4
  private val MostIfSearched = 16

  private val TaskSizes = Seq(
    SQLConf.FILES_MAX_PARTITION_BYTES,
    SQLConf.FILES_MIN_PARTITION_NUM,
    SQLConf.LEAF_NODE_DEFAULT_PARALLELISM)

  override def rewriteStage(stage: SparkPlan, session: SparkSession): SparkPlan = {
    val (sc, conf) = (session.sparkContext, session.sessionState.conf)
    // Dynamic allocation asks for executors by the number of tasks.
    lazy val applies = !TaskSizes.exists(size => conf.contains(size.key)) &&
      !Utils.isDynamicAllocationEnabled(sc.conf) && !stage.exists(!ignoresTasks(_)) &&
      ResultUse.hidesPartitions(sc)
    lazy val isQuick =
      stage.isInstanceOf[Exchange] && !stage.exists(Fallbacks.hostCalls(_).nonEmpty)
    for {
      scan <- stage.collectLeaves().collect { case native: AccelExec => native }
      source <- ScanSource.unapply(scan.original)
      if scan.outputPartitioning.isInstanceOf[UnknownPartitioning] && applies
    } {
      val most =
        if (ScanIndex.isSearched(session, source, scan.output)) Some(MostIfSearched)
        else Some((1 / source.shareRead).toInt.min(MostIfNarrow).max(1)).filter(_ => isQuick)
      most.foreach(scan.setTagValue(AccelExec.CombinedTasks, _))
    }
    stage
  }

  /** Whether `op` is sure to yield the same rows, however its input is divided among tasks. */
  private def ignoresTasks(op: SparkPlan): Boolean = op match {
    case native: AccelExec =>
      native.original match {
        case aggregate: BaseAggregateExec =>
          aggregate.aggregateExpressions.forall(
            AggregateCalls.orderDependence(_).contains(Independent))
        case ScanSource(_) | _: FilterExec | _: ProjectExec | _: BroadcastHashJoinExec => true
        case _: UnionExec | _: Exchange | _: TakeOrderedAndProjectExec | _: CollectLimitExec => true
        case _ => false
      }
    case _ => op.isInstanceOf[ResultToRowsExec] || Fallbacks.isStageOutput(op)
  }
}
