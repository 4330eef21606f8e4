package org.apache.spark.sql.accel.table

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode}
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy, UnaryExecNode}
import org.apache.spark.sql.types.BinaryType
import org.apache.spark.util.Utils

/**
 * Writes the rows of a query to the files of a table, without committing them. It yields one row for
 * each task, which holds the task's commit message.
 *
 * Both formats keep their writers outside adaptive execution, where no planner rule sees them. As
 * the root of the query, this node is planned with the query's last stage, and can join its fragment.
 */
final case class TableWrite(sink: TableSink, child: LogicalPlan) extends UnaryNode {
  override def output: Seq[Attribute] = TableWriteExec.Output

  /** The sink knows the columns by position, so the optimizer must keep all of them. */
  override lazy val references: AttributeSet = child.outputSet

  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan =
    copy(child = newChild)
}

object TableWrite {
  private[accel] object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case TableWrite(sink, query) => Seq(TableWriteExec(sink, sink.prepare(planLater(query))))
      case _ => Nil
    }
  }
}

/** Runs a [[TableWrite]] with the format's own writer, unless a native node replaces it. */
final case class TableWriteExec(@transient sink: TableSink, child: SparkPlan)
    extends UnaryExecNode {
  override def output: Seq[Attribute] = TableWriteExec.Output
  override def producedAttributes: AttributeSet = outputSet

  override def requiredChildOrdering: Seq[Seq[SortOrder]] =
    Seq(sink.requiredOrder(child.output).map(SortOrder(_, Ascending)))

  override protected def doExecute(): RDD[InternalRow] = write(child.execute())

  /** As in Spark's own writes, one task runs even if the input has no partitions. */
  private[accel] def write(rows: RDD[InternalRow]): RDD[InternalRow] = {
    val tasks =
      if (rows.getNumPartitions > 0) rows else sparkContext.parallelize(Seq.empty[InternalRow], 1)
    val writer = sink.rowWriter(tasks.getNumPartitions)
    tasks.mapPartitionsInternal(task => Iterator.single(TableWriteExec.toRow(writer(task))))
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

object TableWriteExec {
  private[table] val Output = Seq(AttributeReference("message", BinaryType, nullable = false)())

  private[accel] def toRow(message: WriterCommitMessage): InternalRow =
    InternalRow(Utils.serialize(message))

  /** Runs a planned [[TableWrite]], and passes on each task's message as soon as it arrives. */
  private[table] def run(plan: SparkPlan)(finished: (Int, WriterCommitMessage) => Unit): Unit = {
    val tasks = plan.execute()
    val loader = Utils.getContextOrSparkClassLoader
    tasks.sparkContext.runJob(
      tasks,
      (rows: Iterator[InternalRow]) => rows.next().getBinary(0),
      (task: Int, bytes: Array[Byte]) =>
        finished(task, Utils.deserialize[WriterCommitMessage](bytes, loader))
    )
  }
}
