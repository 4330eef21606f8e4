package org.apache.spark.sql.accel.exec

import scala.collection.compat._
import scala.jdk.CollectionConverters._
import scala.reflect.ClassTag

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.python.ArrowResults
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.{ColumnarToRowExec, InputAdapter, ProjectExec, SparkPlan}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Spark's transition to rows, at the root of a native query. Its RDD is a [[ResultRows]].
 *
 * Like [[StageToRowsExec]], it has the canonical form of its child.
 */
final class ResultToRowsExec(result: SparkPlan) extends ColumnarToRowExec(result) {
  override def nodeName: String = "ColumnarToRow"

  override def doExecute(): RDD[InternalRow] = new ResultRows(super.doExecute(), this)

  /**
   * In generated code, Spark makes the rows by mapping the partitions of this RDD. At the root of a
   * query, that code does nothing else.
   */
  override def inputRDDs(): Seq[RDD[InternalRow]] =
    super.inputRDDs().map(new ResultBatches(_, this))

  override protected def doCanonicalize(): SparkPlan = child.canonicalized

  override protected def withNewChildInternal(newChild: SparkPlan): ColumnarToRowExec =
    new ResultToRowsExec(newChild)

  override def canEqual(other: Any): Boolean = other.isInstanceOf[ResultToRowsExec]
  override def equals(other: Any): Boolean = canEqual(other) && super.equals(other)
}

/**
 * The rows of a native query, which know the plan that they come from.
 *
 * To fill a cache, or to send a result as Arrow, Spark turns these rows back into columns, and has
 * no extension point that sees the plan. With this RDD, Accel can make those columns directly.
 */
private[exec] final class ResultRows(
    rows: RDD[InternalRow],
    @transient val transition: ResultToRowsExec)
    extends SameRDD(rows) {

  /** The native node, or the native exchange, that yields the rows. */
  def plan: SparkPlan = transition.child match {
    case InputAdapter(child) => child
    case child => child
  }

  override private[spark] def mapPartitionsInternal[U: ClassTag](
      f: Iterator[InternalRow] => Iterator[U],
      preservesPartitioning: Boolean): RDD[U] = {
    val callers = ResultRows.callers()
    ArrowResults
      .inPlaceOf(this, f, callers)
      .orElse(collectedInFewerTasks(f, callers))
      .getOrElse(super.mapPartitionsInternal(f, preservesPartitioning))
  }

  /** The same as this RDD mapped by `f`, if that packs rows for the driver and tasks can be saved. */
  private def collectedInFewerTasks[U: ClassTag](
      f: Iterator[InternalRow] => Iterator[U],
      callers: Seq[String]): Option[RDD[U]] = {
    val types = plan.output.map(_.dataType).toArray
    val packed = (batches: Iterator[ColumnarBatch]) =>
      f(batches.flatMap(_.rowIterator().asScala).map(UnsafeProjection.create(types)))
    // toLocalIterator is for results of which the driver can hold only one partition at a time.
    val applies = callers.headOption.exists(_.endsWith("SparkPlan.getByteArrayRdd")) &&
      !callers.exists(_.endsWith("SparkPlan.executeToIterator")) &&
      plan.exists(_.getTagValue(AccelExec.CombinedTasks).isDefined)
    if (applies) fromBatches(packed, f) else None
  }

  /**
   * What `natively` makes of the query's batches, for an action that sends the rows to the driver.
   * In a rescue, `onSpark` makes the same from rows.
   */
  def fromBatches[U: ClassTag](
      natively: Iterator[ColumnarBatch] => Iterator[U],
      onSpark: Iterator[InternalRow] => Iterator[U]): Option[RDD[U]] = Guard.step {
    val (node, count) = (ResultRows.nativeNode(plan), transition.longMetric("numOutputRows"))
    Subtree
      .inAnyTasks(node)
      .outputs(node)
      .mapped(batches => natively(batches.tapEach(batch => count.add(batch.numRows.toLong)))) {
        _.execute().mapPartitionsInternal(onSpark)
      }
  }.toOption
}

private[exec] object ResultRows {

  /** How far from the top of the stack the callers of `mapPartitionsInternal` are looked for. */
  private val Depth = 12

  /** The nearest of Spark's methods on the call stack, each with its class. */
  private def callers(): Seq[String] = StackWalker
    .getInstance()
    .walk[List[String]] {
      _.iterator.asScala.take(Depth).map(at => s"${at.getClassName}.${at.getMethodName}").toList
    }
    .dropWhile(_.startsWith("org.apache.spark.sql.accel."))

  /** A native node for the rows of `plan`, which may also be an adapter or a native exchange. */
  def nativeNode(plan: SparkPlan): AccelExec = plan match {
    case node: AccelExec if NativeShuffle.unapply(node).isEmpty => node
    case _ => plan.session.withActive(AccelExec(ProjectExec(plan.output, plan)))
  }
}

private final class ResultBatches(
    batches: RDD[InternalRow],
    @transient private val transition: ResultToRowsExec)
    extends SameRDD(batches) {
  override def mapPartitionsWithIndex[U: ClassTag](
      f: (Int, Iterator[InternalRow]) => Iterator[U],
      preservesPartitioning: Boolean): RDD[U] = {
    val rows = firstParent[InternalRow].mapPartitionsWithIndex(f, preservesPartitioning)
    new ResultRows(rows.asInstanceOf[RDD[InternalRow]], transition).asInstanceOf[RDD[U]]
  }
}

/** An RDD with the same partitions and elements as its parent. */
private[exec] abstract class SameRDD[T: ClassTag](parent: RDD[T]) extends RDD[T](parent) {
  override protected def getPartitions: Array[Partition] = firstParent[T].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[T] =
    firstParent[T].iterator(split, context)
}
