package org.apache.spark.sql.accel.exec

import java.util.Date

import org.apache.spark.internal.io.SparkHadoopWriterUtils
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.write.{EncodedFileWriter, FileOpener, Pieces}
import org.apache.spark.sql.accel.shim.PlanNodes.WriteFilesNode
import org.apache.spark.sql.accel.shim.WriteTasks
import org.apache.spark.sql.accel.translate.{TextWrites, WriteLayout, Writes}
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.{SortExec, SparkPlan}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A write whose files the sidecar encodes. Spark's write command, which is this node's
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
      val trackerId = SparkHadoopWriterUtils.createJobTrackerID(new Date)
      val sorted = AccelExec.unwrap(child).isInstanceOf[SortExec]
      val keys = WriteLayout(job).keys
      val keyCount = keys.size
      val opener =
        if (Writes.isParquet(original)) FileOpener.Parquet
        else TextWrites.opener(original, job.dataColumns)
      val store: Iterator[ColumnarBatch] => WriterCommitMessage = { batches =>
        val pieces = Pieces(batches, keyCount)
        val writer = new EncodedFileWriter(job, sorted, WriteTasks.wrapsAllErrors, pieces, opener)
        writer.write(FileFormatWriter.executeTask(_, trackerId, _, _, _, committer, _, None))
      }
      if (input.numPartitions == 0) {
        val nothing = sparkContext.parallelize(Seq.empty[ColumnarBatch], 1)
        nothing.mapPartitionsInternal(batches => Iterator.single(store(batches)))
      } else {
        val pieces = input.extend(Writes.pieceColumns(keys), NativeMetrics.ofWrite(nativeMetrics))(
          Writes.ofJob(_, original, job, _))(identity)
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
