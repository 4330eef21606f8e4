package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.plan.ResultUse
import org.apache.spark.sql.accel.translate.AggregateCalls
import org.apache.spark.sql.accel.translate.functions.OrderDependence
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.util.Utils

/**
 * Lets a scan that searches an indexed column run in fewer tasks. The index usually rules out a
 * whole split in far less time than Spark takes to start a task for it.
 * {{{
 * Before:  task   0  1  2  3  4  5  6  7        After:  task   0     1
 *          split  a  b  c  d  e  f  g  h                split  abcd  efgh
 * }}}
 * The rows keep their order. The rewrite only tags each scan, and `ScanIndex.combineTasks` acts on
 * the tag. It does not apply under dynamic allocation, which asks for executors by the number of
 * tasks.
 */
private object CombineSearchTasks extends Rewrite("CombineSearchTasks") {
  override def rewriteStage(stage: SparkPlan, session: SparkSession): SparkPlan = {
    val sc = session.sparkContext
    val scans = stage.collect {
      case scan: AccelExec
          if ScanSource.unapply(scan.original).exists(_.dataFilters.nonEmpty) &&
            scan.outputPartitioning.isInstanceOf[UnknownPartitioning] =>
        scan
    }
    def applies = !Utils.isDynamicAllocationEnabled(sc.conf) && !stage.exists(dependsOnTasks) &&
      ResultUse.hidesPartitions(sc)
    if (scans.nonEmpty && applies) scans.foreach(_.setTagValue(AccelExec.MayCombineTasks, ()))
    stage
  }

  /** Whether `op` may give another result if its rows are divided differently, as a sketch may. */
  private def dependsOnTasks(op: SparkPlan): Boolean = AccelExec.unwrap(op) match {
    case aggregate: BaseAggregateExec =>
      !aggregate.aggregateExpressions.forall(
        AggregateCalls.orderDependence(_).contains(OrderDependence.Independent))
    case _ => false
  }
}
