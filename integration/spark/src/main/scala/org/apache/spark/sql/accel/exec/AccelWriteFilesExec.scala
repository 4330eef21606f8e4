package org.apache.spark.sql.accel.exec

import java.util.Date

import org.apache.spark.internal.io.SparkHadoopWriterUtils
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.write.EncodedFileWriter
import org.apache.spark.sql.accel.shim.PlanNodes.WriteFilesNode
import org.apache.spark.sql.accel.translate.Writes
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A Parquet write whose files the sidecar encodes. Spark's write command, which is this node's
 * parent, still commits the job.
 */
final case class AccelWriteFilesExec(original: WriteFilesExec)
    extends WriteFilesNode
    with AccelExec {
  override def child: SparkPlan = original.child

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, original)

  override protected def doExecuteWrite(spec: WriteFilesSpec): RDD[WriterCommitMessage] = {
    val (job, committer) = (spec.description, spec.committer)
    val input = Subtree.of(child)
    def writeOnSpark(rows: SparkPlan) = original.withNewChildren(Seq(rows)).executeWrite(spec)
    if (job.statsTrackers.forall(_.getClass == classOf[BasicWriteJobStatsTracker])) {
      // The fragment's output rows are chunks of encoded files. As the node's row count, show the
      // number of rows that were written instead.
      val rows = NativeMetrics.Rows.sidecarName
      val shown = nativeMetrics - rows + ("written_rows" -> nativeMetrics(rows))
      val trackerId = SparkHadoopWriterUtils.createJobTrackerID(new Date)
      val sorted = child match {
        case native: AccelExec => native.original.isInstanceOf[SortExec]
        case _ => false
      }
      val store: Iterator[ColumnarBatch] => WriterCommitMessage =
        new EncodedFileWriter(job, sorted, _).write(committer, trackerId)
      if (input.numPartitions == 0) {
        val nothing = sparkContext.parallelize(Seq.empty[ColumnarBatch], 1)
        nothing.mapPartitionsInternal(batches => Iterator.single(store(batches)))
      } else {
        val pieces = input.extend(Writes.outputColumns(job), shown) { (_, rel) =>
          Right(Writes.ofJob(job, conf, rel))
        }(identity)
        pieces.outputs(this).consumed(store)(writeOnSpark)
      }
    } else {
      // A custom WriteJobStatsTracker may inspect each row, so Spark must write the rows.
      writeOnSpark(Rows.of(child, input.outputs(this).internalBatches))
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}
