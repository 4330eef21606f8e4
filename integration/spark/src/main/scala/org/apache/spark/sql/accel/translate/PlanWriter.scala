package org.apache.spark.sql.accel.translate

import java.util.IdentityHashMap

import scala.collection.mutable

import io.substrait.proto.{Plan, PlanRel, Rel, RelRoot}

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.execution.ScalarSubquery
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * Holds the state that all relations of one Substrait plan share: node ids, the numbers (anchors)
 * of function names, and call sites.
 *
 * A call site is a number that the plan attaches to a function call. The sidecar sends the number
 * back when it needs Spark to evaluate that call, or to raise the call's error.
 *
 * @param executing true if the plan is about to run, so that its subqueries have values; false if
 *   the sidecar will only check what it supports
 * @param disabled the functions that `spark.accel.disabledFunctions` named at planning time
 */
final class PlanWriter(val executing: Boolean, val disabled: Seq[String] = Nil) {
  private val anchors = mutable.LinkedHashMap.empty[String, Int]
  private val calls = mutable.ArrayBuffer.empty[() => Expression]
  private val sharedSites = mutable.HashMap.empty[Expression, Int]
  private val constantSites = new IdentityHashMap[Any, Int]
  private var large = Vector.empty[Literal]
  private var nodes = 0
  private var metrics = Map.empty[String, SQLMetric]

  private[translate] val constants = new ConstantBudget

  def newNodeId(): Int = {
    nodes += 1
    nodes
  }

  /**
   * The Spark expression of each call site, from site 1 on. Each reads its arguments from a row.
   */
  def sites: IndexedSeq[Expression] = calls.map(_()).toVector

  /** The constants that are too large for the plan. Each is a call site of its own. */
  def largeConstants: Seq[Literal] = large

  /** The metrics that the plan's calls of `count_rows` add to, by the sidecar's names for them. */
  def counters: Map[String, SQLMetric] = metrics

  private[translate] def counter(metric: SQLMetric): String = {
    val name = s"counter_${metric.id}"
    metrics += name -> metric
    name
  }

  def finish(root: Rel): Plan = {
    val plan = Plan.newBuilder()
    plan.addExtensionUrnsBuilder().setExtensionUrnAnchor(1).setUrn(PlanWriter.Extension)
    for ((name, anchor) <- anchors) {
      val function = plan.addExtensionsBuilder().getExtensionFunctionBuilder
      function.setExtensionUrnReference(1).setFunctionAnchor(anchor).setName(name)
    }
    plan.addRelations(PlanRel.newBuilder().setRoot(RelRoot.newBuilder().setInput(root))).build()
  }

  private[translate] def anchor(function: String): Int =
    anchors.getOrElseUpdate(function, anchors.size + 1)

  /** Adds a call site and returns its number. `call` is evaluated only if the plan runs. */
  private[translate] def site(call: => Expression): Int = {
    calls += (() => call)
    calls.size
  }

  /** Returns a call site's number, adding the site only if no call with an equal `key` has one. */
  private[translate] def sharedSite(key: Expression)(call: => Expression): Int =
    sharedSites.getOrElseUpdate(key, site(call))

  /**
   * Returns the number of the call site that yields a large constant. Constants are matched by
   * identity, since hashing one would read all of its bytes.
   */
  private[translate] def constantSite(constant: Literal): Int =
    constantSites.computeIfAbsent(constant.value, _ => { large :+= constant; site(constant) })

  /**
   * The value of a scalar subquery. During planning it has not run, and a null stands in for it.
   */
  private[translate] def valueOf(subquery: ScalarSubquery): Literal =
    Literal(if (executing) subquery.eval(null) else null, subquery.dataType)
}

private object PlanWriter {
  val Extension = "extension:io.accel:spark"
}
