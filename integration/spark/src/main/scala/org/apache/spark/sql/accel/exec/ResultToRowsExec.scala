package org.apache.spark.sql.accel.exec

import scala.reflect.ClassTag

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.python.ArrowResults
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.{ColumnarToRowExec, InputAdapter, ProjectExec, SparkPlan}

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
      preservesPartitioning: Boolean): RDD[U] =
    ArrowResults.inPlaceOf(this, f).getOrElse(super.mapPartitionsInternal(f, preservesPartitioning))
}

private[exec] object ResultRows {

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
