package org.apache.spark.sql.accel.exec.fragment

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.Settings
import io.substrait.proto.Rel

import org.apache.spark.SparkContext
import org.apache.spark.rdd.{RDD, UnionRDD}
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.runtime.{CallSites, FailureOptions, Fragment}
import org.apache.spark.sql.accel.translate.{Operators, PlanWriter, Translated}
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A connected group of native nodes that has been translated, and is ready to become an RDD.
 *
 * A subtree has one [[Branch]], unless it contains a union. Each partition of a union comes from
 * just one of its inputs, so each input gets a branch with its own plan. For example, a filter over
 * `a UNION ALL b` has the branches "filter over a" and "filter over b". A task thus never starts
 * the operators of an input that it does not read.
 *
 * @param rescuePlan builds Spark's plan for the same rows in the same partitions; see
 *   [[RescuePlan]]
 * @param skipsEmptyTasks see [[EmptyTasks]]
 */
private[exec] final class Subtree private[fragment] (
    sc: SparkContext,
    writer: PlanWriter,
    val output: Seq[Attribute],
    private[fragment] val branches: Seq[Branch],
    val rescuePlan: () => SparkPlan,
    val skipsEmptyTasks: Boolean = false) {

  /** The RDDs that can be made of this subtree, when `node` executes it. */
  def outputs(node: AccelExec): Outputs = new Outputs(this, node)

  /** An RDD in which each partition holds a fragment with that task's inputs, not yet started. */
  def runs(disabledRewrites: Seq[String], failureOptions: FailureOptions): RDD[FragmentRun] = {
    // Planning has already decided which host expressions are allowed, but it saw null in place of
    // each subquery's value. A kernel may not support the real value, so at run time any expression
    // may become a host expression.
    val settings = Settings
      .newBuilder()
      .setHostExpressions(true)
      .addAllDisabled(writer.disabled.asJava)
      .addAllDisabledRewrites(disabledRewrites.asJava)
      .build()
    val (types, sites) =
      (output.map(_.dataType), CallSites.of(sc, writer.sites, writer.largeConstants))
    val rdds = branches.lazyZip(branches.scanLeft(0)(_ + _.numPartitions)).map { (branch, first) =>
      val plan = writer.finish(branch.rel).toByteArray
      val fragment =
        Fragment(plan, settings, types, sites, branch.metrics, failureOptions, writer.counters)
      new FragmentRDD(sc, RootedFragment(fragment, branch.root), branch.inputs, first)
    }
    if (rdds.size == 1) rdds.head else new UnionRDD(sc, rdds)
  }

  def numPartitions: Int = branches.map(_.numPartitions).sum

  /** The metrics of the top node, by the sidecar's names for them. */
  def topMetrics: Map[String, SQLMetric] = branches.head.metrics(branches.head.root)

  /** Adds `op` on top of this subtree. */
  def under(op: SparkPlan, metrics: Map[String, SQLMetric]): Subtree =
    under(op, metrics, input => RescuePlan.operator(op, Seq(input)))

  /** Adds `op` on top of this subtree. `onSpark` adds its equivalent to the rescue plan. */
  def under(
      op: SparkPlan,
      metrics: Map[String, SQLMetric],
      onSpark: SparkPlan => SparkPlan): Subtree =
    extend(op.output, metrics)((writer, rel) => Operators.translate(writer, op, Seq(rel)))(onSpark)

  /** If `node` is a limit or a top-k, applies it to each partition, ignoring any offset. */
  def locallyLimited(node: AccelExec): Subtree = {
    val metrics = node.nativeMetrics - NativeMetrics.Rows.sidecarName
    node.original match {
      case top: TakeOrderedAndProjectExec =>
        val local = top.copy(projectList = top.child.output, offset = 0)
        under(local, metrics, RescuePlan.limited(_, top.sortOrder, top.limit))
      case CollectLimitExec(limit, child, _) =>
        under(LocalLimitExec(limit, child), metrics, RescuePlan.limited(_, Nil, limit))
      case _ => this
    }
  }

  /**
   * Adds the relation that `translate` makes, which has these output columns, on top of this
   * subtree. `onSpark` adds its equivalent to the rescue plan.
   */
  def extend(columns: Seq[Attribute], metrics: Map[String, SQLMetric])(
      translate: (PlanWriter, Rel) => Translated[Rel])(onSpark: SparkPlan => SparkPlan): Subtree = {
    val id = writer.newNodeId()
    val extended = branches.map(b => Branch.over(Seq(b), id, translate(writer, b.rel), metrics))
    new Subtree(sc, writer, columns, extended, () => onSpark(rescuePlan()))
  }
}

private[exec] object Subtree {

  /**
   * The subtree whose top is `plan`, which is a native operator, an adapter, or a native exchange
   * whose output is to be read.
   */
  def of(plan: SparkPlan): Subtree = of(plan, plan)

  /**
   * The subtree whose top is `plan`, for a caller that will add the node `top` above it. The
   * functions that the user has disabled are read from a tag on `top`.
   */
  def of(plan: SparkPlan, top: SparkPlan): Subtree = built(plan, top, combinesTasks = false)

  /** Like `of`, for a caller that does not mind other tasks than Spark would have. */
  def inAnyTasks(plan: SparkPlan): Subtree = inAnyTasks(plan, plan)

  def inAnyTasks(plan: SparkPlan, top: SparkPlan): Subtree = built(plan, top, combinesTasks = true)

  private def built(plan: SparkPlan, top: SparkPlan, combinesTasks: Boolean): Subtree = {
    val disabled = top.getTagValue(AccelExec.DisabledFunctions).getOrElse(Nil)
    val writer = new PlanWriter(executing = true, disabled)
    val sc = plan.session.sparkContext
    val tree = new SubtreeBuilder(sc, writer, combinesTasks).build(plan)
    new Subtree(sc, writer, tree.output, tree.branches, tree.rescuePlan, EmptyTasks.canSkip(plan))
  }

  /**
   * The output of a coalesce. Each task runs the fragment below the coalesce once for each input
   * partition that the task combines.
   */
  def coalesced(op: CoalesceExec, node: AccelExec): RDD[ColumnarBatch] = {
    val batches = of(op.child).outputs(node).batches
    if (op.numPartitions > 1 || batches.getNumPartitions > 0) batches.coalesce(op.numPartitions)
    else batches.sparkContext.parallelize(Seq.empty[ColumnarBatch], 1)
  }
}
