package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.scan.{ScanSource, TaskLimits}
import org.apache.spark.sql.accel.plan.{Fallbacks, ResultUse}
import org.apache.spark.sql.accel.translate.AggregateCalls
import org.apache.spark.sql.accel.translate.functions.OrderDependence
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
 * The rows keep their order. The rewrite only tags each scan with its `TaskLimits`, since the files
 * and the index are not known until it starts.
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
      !Utils.isDynamicAllocationEnabled(sc.conf) && !stage.exists(dependsOnTasks) &&
      ResultUse.hidesPartitions(sc)
    lazy val isQuick = stage.isInstanceOf[Exchange] && !stage.exists(!isQuickPerRow(_))
    for {
      scan <- stage.collectLeaves().collect { case native: AccelExec => native }
      source <- ScanSource.unapply(scan.original)
      if scan.outputPartitioning.isInstanceOf[UnknownPartitioning] && applies
    } {
      val narrow = if (isQuick) (1 / source.shareRead).toInt.min(MostIfNarrow).max(1) else 1
      scan.setTagValue(TaskLimits.Tag, TaskLimits(narrow, MostIfSearched))
    }
    stage
  }

  /** Whether `op` may give another result if its rows are divided differently, as a sketch may. */
  private def dependsOnTasks(op: SparkPlan): Boolean = AccelExec.unwrap(op) match {
    case aggregate: BaseAggregateExec =>
      !aggregate.aggregateExpressions.forall(
        AggregateCalls.orderDependence(_).contains(OrderDependence.Independent))
    case _ => false
  }

  private def isQuickPerRow(op: SparkPlan): Boolean = op match {
    case native: AccelExec if Fallbacks.hostCalls(op).isEmpty =>
      native.original match {
        case ScanSource(_) | _: FilterExec | _: ProjectExec | _: BroadcastHashJoinExec => true
        case _: BaseAggregateExec | _: UnionExec | _: Exchange => true
        case _ => false
      }
    case _ => Fallbacks.isStageOutput(op)
  }
}
