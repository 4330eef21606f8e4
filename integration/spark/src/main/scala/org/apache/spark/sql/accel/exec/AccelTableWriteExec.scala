package org.apache.spark.sql.accel.exec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.exec.write.Pieces
import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.accel.translate.Writes
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.{SortExec, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.metric.SQLMetric

/** A write to a Delta or an Iceberg table, whose files the sidecar encodes. */
final case class AccelTableWriteExec(original: TableWriteExec)
    extends UnaryExecNode
    with AccelExec {
  override def child: SparkPlan = original.child

  override lazy val metrics: Map[String, SQLMetric] = NativeMetrics.create(sparkContext, original)

  override protected def doExecute(): RDD[InternalRow] = {
    val input = Subtree.of(child, this)
    if (input.numPartitions == 0) original.write(sparkContext.emptyRDD[InternalRow])
    else {
      val layout = original.sink.layout(child.output).toOption.get
      val columns = Writes.pieceColumns(layout.keys, layout.statistics.calls ++ layout.deletes)
      val store = original.sink.fileWriter(sorted = AccelExec.unwrap(child).isInstanceOf[SortExec])
      val keys = layout.keys.size
      input
        .extend(columns, NativeMetrics.ofWrite(nativeMetrics))(Writes.ofTable(_, original, _))(
          identity)
        .outputs(this)
        .consumed(batches => TableWriteExec.toRow(store(Pieces(batches, keys)))) { rows =>
          original.write(rows.execute())
        }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}
