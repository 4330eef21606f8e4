package org.apache.spark.sql.accel.exec.fragment

import java.io.File

import io.accel.proto.Task

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.{RDD, ZippedPartitionsBaseRDD, ZippedPartitionsPartition}
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.shuffle.MapTask
import org.apache.spark.sql.accel.runtime.{Fragment, FragmentTask, Results}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A fragment and the id of its top node. */
private[exec] final case class RootedFragment(fragment: Fragment, root: Int)

/**
 * An RDD in which each partition holds one [[FragmentRun]]: a fragment with that task's inputs, not
 * yet started. The consumer starts the fragment, and chooses its form of output: batches, frames or
 * a shuffle file.
 *
 * @param firstPartition the partition index that the fragment sees in this RDD's first partition
 */
private[exec] final class FragmentRDD(
    sc: SparkContext,
    fragment: RootedFragment,
    inputs: Seq[(Int, Input)],
    firstPartition: Int)
    extends ZippedPartitionsBaseRDD[FragmentRun](sc, FragmentRDD.parents(sc, inputs)) {

  override def compute(split: Partition, context: TaskContext): Iterator[FragmentRun] = {
    val splits = split.asInstanceOf[ZippedPartitionsPartition].partitions.iterator
    val taskInputs = inputs.map { case (node, input) =>
      node -> input.forTask(if (input.rdd.isDefined) splits.next() else split, context)
    }
    Iterator.single(new FragmentRun(fragment, firstPartition + split.index, taskInputs.toMap))
  }
}

private[exec] object FragmentRDD {

  /**
   * The RDDs of a fragment's inputs. If no input has an RDD, as when the fragment reads only a
   * broadcast, this returns an empty RDD of one partition, so that one task runs.
   */
  def parents(sc: SparkContext, inputs: Seq[(Int, Input)]): Seq[RDD[_]] = {
    val rdds = inputs.flatMap(_._2.rdd)
    if (rdds.isEmpty) Seq(sc.parallelize(Seq.empty[Int], 1)) else rdds
  }
}

/** A fragment with the inputs of one task. */
private[exec] final class FragmentRun(
    rooted: RootedFragment,
    partition: Int,
    taskInputs: Map[Int, TaskInput])
    extends MapTask {

  /** Whether none of the inputs has a shuffle block for this task. */
  def hasNoBlocks: Boolean =
    taskInputs.values.flatMap(_.input).forall(in => in.getBlocksCount == 0 && !in.getRemoteBlocks)

  def batches(): Results[ColumnarBatch] = fragment.batches(() => task(Task.newBuilder()))

  def frames(): Results[Array[Byte]] = fragment.frames(() => task(Task.newBuilder()))

  override def writeShuffle(file: File, checksumRows: Boolean): MapTask.Result = {
    val outcome = fragment.writeShuffle { () =>
      task(Task.newBuilder().setShuffleFile(file.getAbsolutePath).setChecksumRows(checksumRows))
    }
    MapTask.Result(
      outcome.partitionLengths,
      rows = outcome.metric(rooted.root, NativeMetrics.Rows.sidecarName),
      rowBytes = outcome.metric(rooted.root, NativeMetrics.DataSize.sidecarName),
      nanos = outcome.metric(rooted.root, NativeMetrics.Time.sidecarName),
      checksum = outcome.metric(rooted.root, "row_checksum"),
      outcome.heavyBlocks
    )
  }

  /** The fragment, with its metrics wrapped so that they also add to Spark's task metrics. */
  private def fragment: Fragment = {
    val metrics = rooted.fragment.metrics.map { case (node, shown) =>
      val totals = taskInputs.get(node).fold(Map.empty[String, Long => Unit])(_.totals)
      node -> (shown ++ totals.map { case (key, total) =>
        key -> new SQLMetric("sum") {
          override def add(amount: Long): Unit = {
            shown.get(key).foreach(_.add(amount))
            total(amount)
          }
        }
      })
    }
    rooted.fragment.copy(metrics = metrics)
  }

  private def task(task: Task.Builder): FragmentTask = {
    def byNode[T](part: TaskInput => Option[T]): Map[Int, T] =
      taskInputs.flatMap { case (node, input) => part(input).map(node -> _) }
    task.setPartition(partition)
    byNode(_.input).foreach { case (node, input) => task.putInputs(node, input) }
    def fetchFailure(node: Int, block: Long, why: String) =
      byNode(_.fetchFailure).get(node).fold[Throwable](new java.io.IOException(why))(_(block, why))
    FragmentTask(task.build(), byNode(_.adapter), byNode(_.frames), byNode(_.splits), fetchFailure)
  }
}
