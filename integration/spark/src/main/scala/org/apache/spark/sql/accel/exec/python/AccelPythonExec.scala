package org.apache.spark.sql.accel.exec.python

import org.apache.spark.{JobArtifactSet, Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.Source
import org.apache.spark.sql.accel.exec.{AccelExec, Rows}
import org.apache.spark.sql.accel.exec.fragment.{Input, RescuePlan, Subtree, TaskInput}
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.translate.PythonSteps
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Expression}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The node for an operator that calls Python on Arrow batches. It ends the fragment below it, and is
 * an input of the fragment above it.
 */
final case class AccelPythonExec(original: SparkPlan, originalExpressions: Seq[Expression])
    extends AccelExec
    with UnaryExecNode {

  /** Like Spark's operators, this takes the files of a Spark Connect session from the thread. */
  @transient private val artifacts = JobArtifactSet.getCurrentJobArtifactState

  override def child: SparkPlan = original.children.head
  override def supportsColumnar: Boolean = true

  override lazy val metrics: Map[String, SQLMetric] =
    NativeMetrics.create(sparkContext, original) ++ (original.metrics - "pythonNumRowsReceived")

  /** The operator's output as a fragment's input, and Spark's plan for the same rows. */
  private[exec] def start(): (Input, () => SparkPlan) = {
    awaitSubqueries()
    val op = PythonOperator.unapply(original).get
    val columns = op.input.map(value => AttributeReference("input", value.dataType)())
    val below =
      Subtree.of(child, this).extend(columns, Map.empty)(PythonSteps.input(_, op, _))(identity)
    val task = new PythonTask(op, original.metrics, artifacts.map(_.uuid), conf)
    val types = output.map(_.dataType)
    val sources = below
      .outputs(this)
      .mapped[Source](batches => Iterator.single(Source.Parcels(types, task.run(batches)))) {
        onSpark(_)
          .execute()
          .mapPartitionsInternal(rows => Iterator.single(Source.Rows(types, rows)))
      }
    (new SourceInput(sources), () => onSpark(below.rescuePlan()))
  }

  private def onSpark(input: SparkPlan): SparkPlan = {
    def operator = RescuePlan.operator(original, Seq(input))
    artifacts.fold(operator)(JobArtifactSet.withActiveJobArtifactState(_)(operator))
  }

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    Subtree.of(this).outputs(this).batches

  override protected def doExecute(): RDD[InternalRow] = Rows.of(this, executeColumnar()).execute()

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    rewrap(original.withNewChildren(Seq(newChild)))
}

/** An input whose RDD has one `Source` in each partition. */
private final class SourceInput(sources: RDD[Source]) extends Input {
  override def rdd: Option[RDD[_]] = Some(sources)

  override def forTask(split: Partition, context: TaskContext): TaskInput =
    TaskInput(adapter = Some(() => sources.iterator(split, context).next()))
}
