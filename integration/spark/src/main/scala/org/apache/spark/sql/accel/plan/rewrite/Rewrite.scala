package org.apache.spark.sql.accel.plan.rewrite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.SparkPlan

/**
 * An optional change to Spark's physical plan. A rewrite overrides one of the methods below, and
 * its comment shows a plan before and after the change.
 *
 * @param name the name by which `spark.accel.disabledRewrites` turns the rewrite off
 */
private[plan] abstract class Rewrite(val name: String) {

  /**
   * Rewrites a whole query while it still consists of Spark's operators. Only adaptive execution
   * calls this: once at the start, and again each time that a finished stage makes it plan the
   * query anew. In those later calls, the stages that have started are `QueryStageExec` leaves.
   */
  def rewriteQuery(query: SparkPlan, session: SparkSession): SparkPlan = query

  /**
   * Rewrites a stage of Spark's operators whose input shuffles have finished, and have been
   * coalesced. Only adaptive execution calls this. It discards the result if an operator would miss
   * the partitioning or the order that it requires.
   */
  def rewriteReads(stage: SparkPlan, session: SparkSession): SparkPlan = stage

  /**
   * Rewrites a stage whose native nodes are in place, just before it runs. Without adaptive
   * execution, `stage` is the whole query.
   */
  def rewriteStage(stage: SparkPlan, session: SparkSession): SparkPlan = stage

  /**
   * Whether `op` can run natively only through this rewrite, because the engine lacks Spark's
   * algorithm for it. Spark runs such an operator while the rewrite is disabled.
   */
  def isNeededFor(op: SparkPlan): Boolean = false

  /**
   * Rewrites the input of `broadcast` as a query of its own. Partition pruning compares a broadcast
   * with a copy that is planned on its own, and the two must stay equal; see `DynamicPruning`.
   */
  protected final def rewriteApart(broadcast: SparkPlan, session: SparkSession): SparkPlan =
    broadcast.mapChildren(rewriteQuery(_, session))
}
