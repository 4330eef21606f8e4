package org.apache.spark.sql.accel.plan

import scala.collection.compat._

import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.catalyst.expressions.SortOrder
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan, Project, Sort}
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

/**
 * Keeps every sort order that a stage relies on, although native joins and aggregates use hashing
 * and so yield unsorted rows.
 *
 * This object first removes the sorts that only fed a merge join or a sort aggregate. After the
 * native nodes are chosen, it adds a sort wherever one of these would miss an order:
 *
 * - an operator that requires sorted input, such as a window;
 * - a sort in the query that Spark removed because a merge join already gave that order. It leaves
 *   no trace in the physical plan, so [[TagSorts]] records it on the logical plan;
 * - an observer that [[ObservedOrder]] has found, such as a write.
 */
private object RowOrder {

  /**
   * On a logical node, this tag holds the order into which the query sorts the node's rows. On a
   * physical node, it holds the order that the node's output must have.
   */
  private val RequiredOrder = TreeNodeTag[Seq[SortOrder]]("accel.wantedOrder")

  /**
   * A strategy that plans nothing. It tags the nodes below each logical sort with that sort's
   * order, because one of them takes the sort's place if Spark removes the sort.
   */
  object TagSorts extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = {
      plan match {
        case sort: Sort => tag(sort.child, sort.order)
        case _ =>
      }
      Nil
    }

    private def tag(node: LogicalPlan, order: Seq[SortOrder]): Unit = {
      node.setTagValue(RequiredOrder, order)
      node match {
        case _: Project | _: Filter => tag(node.children.head, order)
        case stage: LogicalQueryStage => tag(stage.logicalPlan, order)
        case _ =>
      }
    }
  }

  /** Whether the query sorts the rows of any node of `stage`, even if Spark removed that sort. */
  def isSortedIn(stage: SparkPlan): Boolean =
    stage.exists(_.logicalLink.exists(_.getTagValue(RequiredOrder).isDefined))

  /** Calls `replace` to choose the native nodes of `stage`, and keeps every order that matters. */
  def preserving(stage: SparkPlan)(replace: SparkPlan => SparkPlan): SparkPlan =
    if (!stage.exists(op => AccelExec.usesHashing(op) || ObservedOrder.sortAfter(op).nonEmpty))
      replace(stage)
    else {
      markRemovedSorts(stage, sortedAbove = false)
      val replaced = replace(withoutSorts(stage))
      val restored = withSorts(replaced)
      // The added sorts are Spark operators. Plan once more, so that they can be native too.
      if (restored eq replaced) replaced else withSorts(replace(unwrapped(restored)))
    }

  private def markRemovedSorts(node: SparkPlan, sortedAbove: Boolean): Unit = {
    for {
      logical <- node.getTagValue(SparkPlan.LOGICAL_PLAN_TAG) if !sortedAbove
      order <- logical.getTagValue(RequiredOrder) if isSorted(node, order)
    } node.setTagValue(RequiredOrder, order)
    val sorts = node match {
      case _: SortExec => true
      case shuffle: ShuffleExchangeExec =>
        shuffle.outputPartitioning.isInstanceOf[RangePartitioning]
      case _: ProjectExec | _: FilterExec => sortedAbove
      case _ => false
    }
    node.children.foreach(markRemovedSorts(_, sorts))
  }

  /**
   * Removes the sorts below operators that will hash. A sort with more keys than the operator
   * requires stays, because it decides which row `first` and `last` see.
   */
  private def withoutSorts(node: SparkPlan): SparkPlan = {
    val willHash = AccelExec.usesHashing(node) && ObservedOrder.fallbackReason(node).isEmpty
    val children = node.children.lazyZip(node.requiredChildOrdering).map {
      case (sort: SortExec, required)
          if willHash && !sort.global && sort.sortOrder.size == required.size =>
        sort.child
      case (child, _) => child
    }
    node.withNewChildren(children.map(withoutSorts))
  }

  /**
   * Adds a sort above each node whose output lacks an order that is needed.
   *
   * @param sortAbove the order of the parent of `node`, if that parent is a sort
   */
  def withSorts(node: SparkPlan, sortAbove: Seq[SortOrder] = Nil): SparkPlan = {
    val sorts = AccelExec.unwrap(node) match {
      case sort: SortExec => sort.sortOrder
      case _ => Nil
    }
    val children = node.children.lazyZip(node.requiredChildOrdering).map { (child, required) =>
      sorted(withSorts(child, sorts), required)
    }
    val observed = node match {
      case native: AccelExec => ObservedOrder.sortAfter(native.original)
      case _ => Nil
    }
    val byKeys = if (SortOrder.orderingSatisfies(sortAbove, observed)) Nil else observed
    val wanted = node.getTagValue(RequiredOrder).filter(_ => sortAbove.isEmpty)
    sorted(sorted(node.withNewChildren(children), byKeys), wanted.getOrElse(Nil))
  }

  private def sorted(node: SparkPlan, order: Seq[SortOrder]): SparkPlan =
    if (isSorted(node, order)) node
    else {
      val sort = SortExec(order, global = false, node)
      val reason = "Accel added this sort to restore an order that a native hash operator loses"
      Fallbacks.markFallback(sort, reason, supported = true)
    }

  private def isSorted(node: SparkPlan, order: Seq[SortOrder]): Boolean =
    order.isEmpty || SortOrder.orderingSatisfies(node.outputOrdering, order)

  private def unwrapped(node: SparkPlan): SparkPlan = AccelExec.unwrap(node).mapChildren(unwrapped)
}
