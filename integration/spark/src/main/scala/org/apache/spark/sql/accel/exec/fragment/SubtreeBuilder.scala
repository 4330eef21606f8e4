package org.apache.spark.sql.accel.exec.fragment

import scala.collection.compat._

import org.apache.spark.{SparkContext, SparkException}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.{
  AccelAdapterExec,
  AccelCacheScanExec,
  AccelExec,
  AccelOperatorExec,
  CacheScan,
  NativeBroadcast,
  NativeShuffle,
  Partitions,
  Rows
}
import org.apache.spark.sql.accel.exec.cache.CacheReader
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.observe.AccelObserverExec
import org.apache.spark.sql.accel.exec.python.AccelPythonExec
import org.apache.spark.sql.accel.exec.scan.{ScanInput, ScanSource}
import org.apache.spark.sql.accel.exec.shuffle.{ShuffleInput, ShuffleReadRDD, ShuffleWrite}
import org.apache.spark.sql.accel.plan.Streams
import org.apache.spark.sql.accel.search.ScanIndex
import org.apache.spark.sql.accel.shim.PlanNodes
import org.apache.spark.sql.accel.table.CountRows
import org.apache.spark.sql.accel.translate.{
  Caches,
  Observations,
  Operators,
  PlanWriter,
  Rels,
  Unions
}
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.joins.CartesianProductExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Walks down from a native node to the exchanges, scans and adapters that feed it, and translates
 * all of that into a [[Subtree]]. This class decides which input partitions each task reads.
 */
private final class SubtreeBuilder(sc: SparkContext, writer: PlanWriter, combinesTasks: Boolean) {

  def build(plan: SparkPlan): Subtree = {
    def read(input: Input, metrics: Map[String, SQLMetric] = Map.empty)(onSpark: => SparkPlan) =
      leaf(plan.output, input, metrics)(() => onSpark)
    plan match {
      case NativeShuffle(_) =>
        val blocks = plan.executeColumnar().asInstanceOf[ShuffleReadRDD]
        read(new ShuffleInput(blocks))(RescuePlan.input(plan))
      case NativeBroadcast(exchange) => read(exchange.input)(RescuePlan.input(plan))
      case AccelAdapterExec(child) =>
        read(AdapterInput(child), NativeMetrics.bySidecarName(plan.metrics))(
          RescuePlan.adapted(child))
      case node @ AccelOperatorExec(op: CoalesceExec, _) =>
        val batches = Subtree.coalesced(op, node)
        read(batchInput(batches, op.output), node.nativeMetrics) {
          Rows.of(node, batches).copy(outputPartitioning = op.outputPartitioning)
        }
      case node: AccelObserverExec =>
        val op = node.observation
        build(op.child).extend(node.output, node.nativeMetrics)(Observations.translate(_, op, _))(
          rows => op.copy(child = rows))
      case node: AccelPythonExec =>
        val (input, onSpark) = node.start()
        read(input, node.nativeMetrics)(onSpark())
      case node @ AccelCacheScanExec(CacheScan(scan)) => cached(node, scan)
      case node: AccelExec =>
        node.awaitSubqueries()
        operator(node)
      case other => throw SparkException.internalError(s"Accel cannot read ${other.nodeName}.")
    }
  }

  /** Reads a cached table's frames, or Spark's scan if the table turns out to have none. */
  private def cached(node: AccelCacheScanExec, scan: InMemoryTableScanExec): Subtree = {
    val (columns, metrics) = (node.output, node.nativeMetrics)
    val onSpark = () => RescuePlan.input(node.child)
    CacheReader.encoded(scan) match {
      case Some(rows) =>
        val encoded = Caches.encoded(columns)
        val input = new AdapterInput(rows, Columns(encoded.map(_.dataType), columnar = false))
        leaf(encoded, input)(onSpark).extend(columns, metrics)((_, in) => Caches.read(in, columns))(
          identity)
      case None => leaf(columns, AdapterInput(node.child), metrics)(onSpark)
    }
  }

  private def operator(node: AccelExec): Subtree = {
    val op = node.original
    val children = op.children.map { child =>
      val rows = build(child)
      val needsAll = op match {
        case _: TakeOrderedAndProjectExec | _: CollectLimitExec => true
        case _ => Partitions.gatheredSide(op).exists(_ eq child)
      }
      if (needsAll) gathered(rows, node) else rows
    }
    lazy val id = writer.newNodeId()
    def over(inputs: Seq[Branch]) = {
      val rel = Operators.translate(writer, op, inputs.map(_.rel))
      Branch.over(inputs, id, rel, node.nativeMetrics)
    }
    def subtree(branches: Seq[Branch]) = {
      val onSpark = () => RescuePlan.operator(op, children.map(_.rescuePlan()))
      new Subtree(sc, writer, op.output, branches, onSpark)
    }
    // A union or a Cartesian product changes the partition indexes of its inputs. An input that
    // uses its index, as rand() does, must run separately in order to see the index that it has in
    // Spark.
    def renumbered = children.lazyZip(op.children).map { (child, plan) =>
      if (Partitions.dependsOnPartitionIndex(plan)) separated(child, node) else child
    }
    op match {
      case _ if op.isInstanceOf[RangeExec] || PlanNodes.isEmptyRelation(op) =>
        val slices = op.asInstanceOf[CodegenSupport].inputRDDs().head
        subtree(Seq(over(Nil).copy(inputs = Seq(id -> new RangeInput(slices)))))
      case ScanSource(source) =>
        val index = ScanIndex.find(node.session, source.indexSite)
        val most = node.getTagValue(AccelExec.CombinedTasks).filter(_ => combinesTasks)
        val scan = most.foldLeft(source.start())(_.combined(_))
        val branch = over(Nil).copy(inputs = Seq(id -> new ScanInput(scan, index)))
        // A stream's progress must also count the rows that a rescue reads.
        def counted = FilterExec(CountRows(node.longMetric(NativeMetrics.Rows.key)), scan.onSpark)
        val onSpark = () => if (Streams.isStreaming(op)) counted else scan.onSpark
        new Subtree(sc, writer, op.output, Seq(branch), onSpark)
      case _: UnionExec if Unions.concatenates(op) =>
        subtree(renumbered.flatMap(_.branches).map(input => over(Seq(input))))
      case _: CartesianProductExec =>
        val sides = renumbered
        // Spark's CartesianRDD pairs a left partition with all the right ones before the next left
        // one. Tasks can be numbered in that order only if the right side is a single branch (one
        // fragment plan). So a right side with several, as a union has, runs separately.
        val right = if (sides.last.branches.size > 1) separated(sides.last, node) else sides.last
        val width = right.numPartitions
        subtree(sides.head.branches.map { left =>
          val count = left.numPartitions * width
          over(Seq(left.repeated(count)(_ / width), right.branches.head.repeated(count)(_ % width)))
        })
      // Any other operator reads the same partition of all its inputs, as does a union that keeps
      // their partitioning. At most one input has several branches (one fragment plan for each
      // input of a union): a broadcast join's probe side.
      case _ =>
        val inputs = children.foldLeft(Seq(Seq.empty[Branch])) { (done, child) =>
          done.flatMap(others => child.branches.map(others :+ _))
        }
        subtree(inputs.map(over))
    }
  }

  /**
   * Runs `rows` as fragments of their own, and reads their batches through an adapter. Those
   * fragments number their partitions from 0, whatever the operator above does.
   */
  private def separated(rows: Subtree, node: AccelExec): Subtree =
    leaf(rows.output, batchInput(rows.outputs(node).batches, rows.output))(rows.rescuePlan)

  /**
   * Brings `rows` into one partition for `node`, through a shuffle that the plan does not show. If
   * `node` is a limit or a top-k, each partition is limited before the shuffle.
   */
  private def gathered(rows: Subtree, node: AccelExec): Subtree =
    if (rows.numPartitions == 1 && rows.branches.size == 1) rows
    else {
      val tasks = rows.locallyLimited(node).outputs(node).mapTasks(SinglePartition, Nil, Map.empty)
      val dependency =
        ShuffleWrite.dependency(tasks, partitions = 1, metrics = None, repeatable = false)
      val read =
        new ShuffleReadRDD(dependency, rows.output, Array(CoalescedPartitionSpec(0, 1)), None)
      leaf(rows.output, new ShuffleInput(read))(() => Rows.of(node, read).copy(rows.output))
    }

  private def batchInput(batches: RDD[ColumnarBatch], output: Seq[Attribute]): Input =
    new AdapterInput(batches, Columns(output.map(_.dataType), columnar = true))

  private def leaf(
      output: Seq[Attribute],
      input: Input,
      metrics: Map[String, SQLMetric] = Map.empty)(rescuePlan: () => SparkPlan): Subtree = {
    val schema = DataTypeUtils.fromAttributes(output)
    val rel = input match {
      case _: ShuffleInput => Rels.shuffleInput(schema)
      case _: BroadcastInput => Rels.broadcastInput(schema)
      case _ => Rels.hostInput(schema)
    }
    val id = writer.newNodeId()
    val branch = Branch.over(Nil, id, rel, metrics).copy(inputs = Seq(id -> input))
    new Subtree(sc, writer, output, Seq(branch), rescuePlan)
  }
}
