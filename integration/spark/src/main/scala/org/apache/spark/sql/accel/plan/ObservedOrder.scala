package org.apache.spark.sql.accel.plan

import scala.collection.compat._
import scala.collection.mutable

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.plan.OrderEnforcer.{LeaveToSpark, SortAfter}
import org.apache.spark.sql.catalyst.expressions.SortOrder
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.exchange.Exchange

/**
 * Finds the operators whose row order, or whose placement of rows in partitions, can be observed
 * by the query. A native operator may differ from Spark's in both, which is fine only if nothing
 * can tell.
 *
 * An [[OrderRequirement]] starts at an observer, such as a write or a seeded `rand()`. It travels
 * down the plan, across stages, until it meets an operator that hides the order of its input. Each
 * operator on the way gets an [[OrderEnforcer]] if it needs one. For example:
 * {{{
 * Write                       requires rows in the order of the join's keys
 * +- SortMergeJoin            runs natively with a sort after it, and requires nothing below
 *    :- Exchange
 *    :  +- SortMergeJoin      runs natively with no sort
 * }}}
 *
 * The query's result is an observer too if it is written, cached or turned into an RDD, but not if
 * it is only collected. Adaptive execution plans the query before that is known. So each node gets
 * an enforcer for both cases, and [[finalizeStage]] chooses when the node's stage is about to run.
 */
private object ObservedOrder extends Rule[SparkPlan] {

  /**
   * These tags hold a node's enforcer: a sort after the node, or a fallback, that preserves Spark's
   * row order. `EnforcerIfKept` applies only if the query's result is written, cached or turned
   * into an RDD.
   */
  private val Enforcer = TreeNodeTag[OrderEnforcer]("accel.orderEnforcer")
  private val EnforcerIfKept = TreeNodeTag[OrderEnforcer]("accel.orderEnforcerIfKept")

  /**
   * This tag on an exchange means that a later stage observes the order or placement of its rows.
   */
  private val ObservedLater = TreeNodeTag[Unit]("accel.observedLater")

  /**
   * Tags each node that needs a sort after it, or a fallback, to preserve Spark's row order.
   * Adaptive execution calls this on the whole query, each time that it plans the query.
   */
  override def apply(plan: SparkPlan): SparkPlan = {
    if (conf.getConf(AccelConf.Enabled)) annotate(plan, adaptive = true)
    plan
  }

  /**
   * Makes the final choice of which nodes need a sort or a fallback to preserve Spark's row order.
   * `plan` is a stage that is about to run, or a whole query without adaptive execution.
   *
   * @param keepsPartitions whether the query's result is written, cached or turned into an RDD
   */
  def finalizeStage(plan: SparkPlan, keepsPartitions: => Boolean): Unit = {
    annotate(plan, adaptive = false)
    if (plan.exists(_.getTagValue(EnforcerIfKept).isDefined) && keepsPartitions) {
      plan.foreach(node => node.getTagValue(EnforcerIfKept).foreach(add(node, Enforcer, _)))
    }
  }

  /** Why Spark must run `op` to preserve the order or the placement of its rows, if it must. */
  def fallbackReason(op: SparkPlan): Option[String] =
    op.getTagValue(Enforcer).collect { case LeaveToSpark(reason) => reason }

  /** Whether the order of the rows that `op` yields is observed. The query must be running. */
  def isObserved(op: SparkPlan): Boolean = op.getTagValue(Enforcer).isDefined ||
    op.getTagValue(EnforcerIfKept).isDefined && ResultUse.keepsPartitions

  /** Leaves `op` to Spark in each case in which the order of one of `others` is observed. */
  def fallBackIfObserved(op: SparkPlan, others: Seq[SparkPlan], reason: String): Unit =
    for (tag <- Seq(Enforcer, EnforcerIfKept) if others.exists(_.getTagValue(tag).isDefined)) {
      add(op, tag, LeaveToSpark(reason))
    }

  /**
   * The order in which the native output of `op` must be sorted. It is empty if no sort is needed.
   */
  def sortAfter(op: SparkPlan): Seq[SortOrder] = op.getTagValue(Enforcer) match {
    case Some(SortAfter(order)) => order
    case _ => Nil
  }

  /**
   * Whether a later stage depends on the order or placement of rows, as a write does, and so forces
   * a sort or a fallback below `exchange`. If so, an exchange that Spark considers equal, but that
   * has no such later stage, cannot stand in for it.
   */
  def isConstrainedByLaterStage(exchange: Exchange): Boolean =
    exchange.getTagValue(ObservedLater).isDefined && exchange.exists(
      _.getTagValue(Enforcer).isDefined)

  private def annotate(plan: SparkPlan, adaptive: Boolean): Unit = {
    new Walk(Enforcer, adaptive).from(plan, OrderRequirement.Empty)
    if (!plan.isInstanceOf[Exchange] || adaptive) {
      val kept = OrderRequirement.wholePartitions("the write, cache or RDD that takes the result")
      new Walk(EnforcerIfKept, adaptive).from(plan, kept)
    }
  }

  private def add(node: SparkPlan, tag: TreeNodeTag[OrderEnforcer], enforcer: OrderEnforcer): Unit =
    if (!node.getTagValue(tag).exists(_.isInstanceOf[LeaveToSpark])) node.setTagValue(tag, enforcer)

  private final class Walk(tag: TreeNodeTag[OrderEnforcer], adaptive: Boolean) {

    /**
     * The order and placement of rows that is required of each exchange, by its canonical plan. An
     * exchange is listed only if it, or a node below it, needs a sort or a fallback.
     */
    private val exchanges = mutable.Map.empty[SparkPlan, OrderRequirement]

    /**
     * Tags the nodes from `root` down. Spark runs equal exchanges only once, so a second walk
     * applies the row order that is required of any one of them to all of them.
     */
    def from(root: SparkPlan, required: OrderRequirement): Unit = {
      visit(root, required)
      if (exchanges.nonEmpty) visit(root, required)
    }

    /**
     * Returns whether `node`, or any node below it, needs a sort or a fallback to preserve Spark's
     * row order.
     */
    private def visit(node: SparkPlan, fromAbove: OrderRequirement): Boolean = {
      val required = node match {
        case _: Exchange if exchanges.nonEmpty =>
          fromAbove.and(exchanges.getOrElse(node.canonicalized, OrderRequirement.Empty))
        case _ => fromAbove
      }
      val outcome =
        OrderEnforcer.of(node, required.and(OrderRequirement.ofExpressions(node)), adaptive)
      outcome.enforcer.foreach(add(node, tag, _))
      val own = OrderRequirement.ofOperator(node)
      val below = node.children.lazyZip(outcome.inputs).map((child, r) => visit(child, r.and(own)))
      val enforced = outcome.enforcer.isDefined || below.contains(true)
      if (enforced && !required.isEmpty && node.isInstanceOf[Exchange]) {
        exchanges(node.canonicalized) = required
        if (tag == Enforcer) node.setTagValue(ObservedLater, ())
      }
      enforced
    }
  }
}
