package org.apache.spark.sql.accel.exec.fragment

import scala.collection.compat._
import scala.reflect.ClassTag

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.metrics.{NativeMetrics, OutputCounts}
import org.apache.spark.sql.accel.exec.shuffle.{MapTask, RescuedMapTask}
import org.apache.spark.sql.accel.frame.FrameWriter
import org.apache.spark.sql.accel.rescue.{RescuableRDD, Rescue}
import org.apache.spark.sql.accel.runtime.FailureOptions
import org.apache.spark.sql.accel.translate.Exchanges
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.plans.logical.DeserializeToObject
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.command.RunnableCommand
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Makes the RDD of a [[Subtree]], in the form that its consumer needs. Each RDD runs natively, and
 * also knows how to compute the same output with Spark's operators in a rescue.
 *
 * @param node the plan node that executes the subtree, and whose metrics report any rescue
 */
private[exec] final class Outputs(subtree: Subtree, node: AccelExec) {
  private val types = subtree.output.map(_.dataType)

  /** The rows, for Spark's operators or for the query's action. */
  def batches: RDD[ColumnarBatch] = batchesFor(isReadByUserCode)

  /**
   * The rows, for a consumer inside Accel. Such a consumer discards all output of a task that
   * fails, so a rescue is safe even after some rows have been delivered.
   */
  def internalBatches: RDD[ColumnarBatch] = batchesFor(userCode = false)

  /** The rows as byte arrays of whole frames. The subtree must end in a broadcast exchange. */
  def frames: RDD[Array[Byte]] = {
    val (types, counts) = (this.types, new OutputCounts(subtree.topMetrics))
    rescuable(subtree)(_.flatMap(_.frames()))(_.execute().mapPartitionsInternal { rows =>
      val copies = rows.map(_.asInstanceOf[UnsafeRow].copy())
      FrameWriter.frames(copies.tapEach(row => counts.add(row.getSizeInBytes)), types)
    })
  }

  /** The tasks that write the rows to a shuffle. */
  def mapTasks(
      partitioning: Partitioning,
      bounds: Seq[InternalRow],
      metrics: Map[String, SQLMetric]): RDD[(Int, MapTask)] = {
    val write = subtree.extend(subtree.output, metrics)(
      Exchanges.shuffle(_, partitioning, subtree.output, _, bounds))(identity)
    val (skipsEmpty, partitions) = (subtree.skipsEmptyTasks, partitioning.numPartitions)
    val task = (run: FragmentRun) =>
      if (skipsEmpty && run.hasNoBlocks) new MapTask.Empty(partitions) else run
    rescuable[(Int, MapTask)](write)(_.map(0 -> task(_))) {
      RescuedMapTask(_, partitioning, bounds, new OutputCounts(metrics))
    }
  }

  /**
   * One result for each task, which `consume` computes from the task's batches. In a rescue,
   * `onSpark` computes the results from Spark's plan instead.
   */
  def consumed[T: ClassTag](consume: Iterator[ColumnarBatch] => T)(
      onSpark: SparkPlan => RDD[T]): RDD[T] =
    rescuable(subtree)(runs => Iterator.single(consume(runs.flatMap(_.batches()))))(onSpark)

  /**
   * What `natively` makes of each task's batches, whose columns are all `RegionVector`s. In a rescue,
   * `onSpark` computes the same from Spark's plan instead.
   */
  def mapped[T: ClassTag](natively: Iterator[ColumnarBatch] => Iterator[T])(
      onSpark: SparkPlan => RDD[T]): RDD[T] =
    rescuable(subtree, isReadByUserCode)(runs => natively(runs.flatMap(_.batches())))(onSpark)

  private def batchesFor(userCode: Boolean): RDD[ColumnarBatch] = {
    val (types, counts) = (this.types, new OutputCounts(subtree.topMetrics))
    val skipsEmpty = subtree.skipsEmptyTasks
    rescuable(subtree, userCode)(_.filterNot(skipsEmpty && _.hasNoBlocks).flatMap(_.batches())) {
      _.execute().mapPartitionsInternal { rows =>
        SingleRowBatches(rows.tapEach(_ => counts.add(bytes = 0)), types)
      }
    }
  }

  /**
   * Whether user code may see the rows as they are produced. That is so for `df.rdd` and `foreach`,
   * for a stream's sink, and for a command that passes its rows to another library, such as JDBC.
   */
  private def isReadByUserCode: Boolean =
    Option(node.session.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
      .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
      .forall(_.logical match {
        case _: DeserializeToObject | _: RunnableCommand => true
        case plan => plan.isStreaming
      })

  private def rescuable[T: ClassTag](tree: Subtree, userCode: Boolean = false)(
      natively: Iterator[FragmentRun] => Iterator[T])(onSpark: SparkPlan => RDD[T]): RDD[T] = {
    val conf = node.conf
    val mayUseSpark =
      conf.getConf(AccelConf.Rescue) && conf.getConf(AccelConf.Mode) != AccelConf.Modes.Strict
    val (name, tasks) = (node.nodeName.trim, node.longMetric(NativeMetrics.Rescued))
    val rescue =
      new Rescue(node.session, name, tasks, userCode, mayUseSpark, node.noteRescue)(() => {
        val rdd = onSpark(RescuePlan.withCodegen(tree.rescuePlan()))
        require(
          rdd.getNumPartitions == tree.numPartitions,
          "the rescue plan has a different number of partitions")
        rdd
      })
    val failureOptions = FailureOptions(Some(rescue.id), conf.getConf(AccelConf.InjectedFault))
    val disabledRewrites = node.getTagValue(AccelExec.DisabledRewrites).getOrElse(Nil)
    new RescuableRDD(tree.runs(disabledRewrites, failureOptions), natively, rescue)
  }
}
