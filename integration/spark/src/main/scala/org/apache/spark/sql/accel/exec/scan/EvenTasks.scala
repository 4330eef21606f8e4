package org.apache.spark.sql.accel.exec.scan

import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.spark.{NarrowDependency, Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.internal.SQLConf

/**
 * Deals a scan's splits out again, in the same order, if Spark's tasks would leave cores idle in
 * their last round. On two cores:
 * {{{
 * Before:  task   0    1    2         After:  task   0   1   2   3
 *          split  abc  def  gh                split  ab  cd  ef  gh
 * }}}
 */
private object EvenTasks {

  /** The new tasks must take at most this share of the time that Spark's would. */
  private val Gain = 0.9

  def of(scan: StartedScan): Option[StartedScan] = {
    val cores = scan.rdd.context.defaultParallelism
    val before = scan.rdd.partitions.collect { case files: FilePartition => files }
    val after = dealt(before, (before.length + cores - 1) / cores * cores)
    if (after.isEmpty || duration(after, cores) > Gain * duration(before, cores)) None
    else
      Some(StartedScan(new InTasks(scan.rdd, after), scan.splits, InTasksExec(scan.onSpark, after)))
  }

  private def dealt(partitions: Array[FilePartition], tasks: Int): Array[FilePartition] = {
    val splits = partitions.flatMap(_.files)
    val starts = splits.scanLeft(0L)(_ + cost(_))
    def taskOf(i: Int) = ((starts(i) + starts(i + 1)) / 2.0 / (starts.last + 1) * tasks).toInt
    splits.indices.groupBy(taskOf).toArray.sortBy(_._1).zipWithIndex.map { case ((_, run), index) =>
      FilePartition(index, run.map(splits).toArray)
    }
  }

  /** The work of a split, in bytes, as Spark counts it. */
  private def cost(split: PartitionedFile): Long = split.length + SQLConf.get.filesOpenCostInBytes

  /** The work of the busiest core, if each task goes to the first that is free. */
  private def duration(tasks: Array[FilePartition], cores: Int): Long = {
    val busy = mutable.PriorityQueue(Seq.fill(cores)(0L): _*)(Ordering.Long.reverse)
    for (task <- tasks) busy += busy.dequeue() + task.files.map(cost).sum
    busy.max
  }

  /** `scan` with other partitions. A scan of files reads whichever partition it is handed. */
  private final class InTasks[T: ClassTag](scan: RDD[T], @transient tasks: Array[FilePartition])
      extends RDD[T](scan.context, Seq(new Lineage(scan))) {
    override protected def getPartitions: Array[Partition] = tasks.toArray[Partition]

    override def compute(task: Partition, context: TaskContext): Iterator[T] =
      scan.iterator(task, context)
  }

  /** Has `rdd` shipped with its lineage, though none of its own partitions is read. */
  private final class Lineage[T](rdd: RDD[T]) extends NarrowDependency(rdd) {
    override def getParents(partition: Int): Seq[Int] = Nil
  }

  private final case class InTasksExec(child: SparkPlan, @transient tasks: Array[FilePartition])
      extends UnaryExecNode {
    override def output: Seq[Attribute] = child.output
    override protected def doExecute(): RDD[InternalRow] = new InTasks(child.execute(), tasks)
    override protected def withNewChildInternal(child: SparkPlan): SparkPlan = copy(child = child)
  }
}
