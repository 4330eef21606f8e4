package org.apache.spark.sql.accel.exec.scan

import org.apache.spark.sql.catalyst.trees.TreeNodeTag

/**
 * The most of Spark's tasks that may run as one in a scan; see the rewrite `CombineScanTasks`.
 *
 * @param searched applies if the scan has a condition on a column that a search index covers
 */
private[accel] final case class TaskLimits(plain: Int, searched: Int) {

  /** `scan` in whole rounds of tasks, as few as the limit allows, but at least two. */
  def applyTo(scan: StartedScan, isSearched: Boolean): StartedScan = {
    val (cores, most) = (scan.rdd.context.defaultParallelism, if (isSearched) searched else plain)
    val rounds = (scan.rdd.getNumPartitions - 1) / (most * cores) + 1
    scan.combined(cores * rounds.max(2))
  }
}

private[accel] object TaskLimits {
  val Tag: TreeNodeTag[TaskLimits] = TreeNodeTag("accel.taskLimits")
}
