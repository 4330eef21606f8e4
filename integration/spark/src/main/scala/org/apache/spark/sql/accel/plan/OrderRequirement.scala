package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.shim.Streaming.StatefulOperator
import org.apache.spark.sql.accel.table.{TableFormats, TableWriteExec}
import org.apache.spark.sql.accel.translate.AggregateCalls
import org.apache.spark.sql.accel.translate.functions.OrderDependence
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.datasources.v2.V2TableWriteExec
import org.apache.spark.sql.execution.python.MapInBatchExec

/**
 * How closely the assignment of rows to partitions must match Spark's. Each level includes the
 * levels before it.
 */
private object Placement extends Enumeration {
  val Unobserved: Value = Value

  /**
   * Rows must be distributed by Spark's method, as for the files of a write. Boundaries that
   * adaptive execution chooses by size may differ a little.
   */
  val Approximate: Value = Value

  /** Every row must be in the same partition as in Spark, as for `spark_partition_id()`. */
  val Exact: Value = Value
}

/**
 * How closely the order of rows within a partition must match Spark's. Each level includes the
 * levels before it.
 */
private object Order extends Enumeration {
  val Unobserved: Value = Value

  /** Where Spark yields rows sorted by the keys of a join or a grouping, Accel must too. */
  val ByKeys: Value = Value

  /**
   * The level for the input of a limit, which takes the first rows of its stage. Besides keeping
   * the order of its keys, a join must yield the matches of each row in Spark's order.
   */
  val FirstRows: Value = Value

  /** Every row must have the same position as in Spark, as for `monotonically_increasing_id()`. */
  val Exact: Value = Value
}

/**
 * How closely a node's output must match Spark's in its partitioning and its row order, because
 * something above the node can observe them.
 *
 * @param observer names the operator or function that observes them, for use in a fallback reason
 */
private final case class OrderRequirement(
    placement: Placement.Value,
    order: Order.Value,
    observer: String) {
  def isEmpty: Boolean = placement == Placement.Unobserved && order == Order.Unobserved

  /** The stricter of the two requirements, for placement and for order separately. */
  def and(other: OrderRequirement): OrderRequirement = {
    val stronger = if (other.placement > placement || other.order > order) other else this
    OrderRequirement(
      Seq(placement, other.placement).max,
      Seq(order, other.order).max,
      stronger.observer)
  }

  def orderAtMost(most: Order.Value): OrderRequirement =
    if (order > most) copy(order = most) else this

  def unordered: OrderRequirement = orderAtMost(Order.Unobserved)
}

/** Knows which operators and expressions observe the order or the placement of rows. */
private object OrderRequirement {
  val Empty: OrderRequirement = OrderRequirement(Placement.Unobserved, Order.Unobserved, "nothing")

  /**
   * The order and placement of rows that a consumer requires if it stores whole partitions, as a
   * write does, or passes them to user code.
   */
  def wholePartitions(observer: String): OrderRequirement =
    OrderRequirement(Placement.Approximate, Order.ByKeys, observer)

  def exact(observer: String): OrderRequirement =
    OrderRequirement(Placement.Exact, Order.Exact, observer)

  /**
   * The order and placement of rows that the expressions of `op` require. This applies to the
   * output of `op` as well as to its input, since an aggregate, for example, may draw a random
   * number for each group that it yields.
   */
  def ofExpressions(op: SparkPlan): OrderRequirement =
    op.expressions.filterNot(_.deterministic).flatMap(_.collect(ofCall)).foldLeft(Empty)(_.and(_))

  /**
   * The order and placement of rows that `op` requires of its input because of the kind of operator
   * that it is, whatever its expressions.
   */
  def ofOperator(op: SparkPlan): OrderRequirement = op match {
    case _: SampleExec => exact("a sample (TABLESAMPLE, sample or randomSplit)")
    case _: LimitExec =>
      OrderRequirement(Placement.Approximate, Order.FirstRows, "a LIMIT without ORDER BY")
    case _: WriteFilesExec | _: DataWritingCommandExec | _: V2TableWriteExec | _: TableWriteExec =>
      wholePartitions("the layout of the written files")
    case _: StatefulOperator => wholePartitions(s"the state in ${op.nodeName}")
    case _: MapPartitionsExec | _: MapInBatchExec | _: BaseScriptTransformationExec =>
      wholePartitions(s"the user code in ${op.nodeName}")
    case aggregate: BaseAggregateExec =>
      aggregate.aggregateExpressions
        .find(dependsOnInputOrder)
        .fold(Empty)(call => wholePartitions(named(call.aggregateFunction)))
    case _ => Empty
  }

  private def named(call: Expression): String = s"the function ${call.prettyName}"

  private val ofCall: PartialFunction[Expression, OrderRequirement] = {
    // Without a seed from the user, the random values need not equal Spark's. It is enough that two
    // actions on one DataFrame agree with each other wherever they would in Spark.
    case call: Rand if call.hideSeed => wholePartitions(named(call))
    case call: Randn if call.hideSeed => wholePartitions(named(call))
    case call: Uuid => wholePartitions(named(call))
    case call: UserDefinedExpression
        if !TableFormats.rewritten(call.asInstanceOf[Expression]).deterministic =>
      wholePartitions(s"the nondeterministic function ${call.name}")
    case call @ (_: ExpressionWithRandomSeed | _: MonotonicallyIncreasingID) =>
      exact(named(call))
    case call: SparkPartitionID => OrderRequirement(Placement.Exact, Order.Unobserved, named(call))
  }

  /**
   * Whether the result of `call` depends on the order of its input rows. Only the first phase of an
   * aggregation counts, because Spark too merges partial results in whatever order they arrive.
   */
  private def dependsOnInputOrder(call: AggregateExpression): Boolean =
    (call.mode == Partial || call.mode == Complete) &&
      AggregateCalls.orderDependence(call).contains(OrderDependence.Full)
}
