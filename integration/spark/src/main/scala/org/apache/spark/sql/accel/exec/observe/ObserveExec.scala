package org.apache.spark.sql.accel.exec.observe

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/**
 * Passes its rows on, and gives `merge` the aggregation buffers of `functions` over those rows, side
 * by side. The engine calls `merge` once in a task. This node runs only in a rescue, and calls it
 * with the buffers of each single row.
 */
private[accel] final case class ObserveExec(
    functions: Seq[DeclarativeAggregate],
    merge: InternalRow => Unit,
    child: SparkPlan)
    extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override protected def doExecute(): RDD[InternalRow] = {
    val ofOneRow = functions.flatMap { function =>
      val initial = AttributeMap(function.aggBufferAttributes.zip(function.initialValues))
      function.updateExpressions.map(_.transformUp { case a: Attribute => initial.getOrElse(a, a) })
    }
    val (columns, merge) = (output, this.merge)
    child.execute().mapPartitionsInternal { rows =>
      val buffers = MutableProjection.create(ofOneRow, columns)
      rows.map { row =>
        merge(buffers(row))
        row
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}

/** The host expression through which the engine passes a task's buffers to `merge`. */
private[accel] final case class Report(children: Seq[Expression], merge: InternalRow => Unit)
    extends Expression
    with Predicate
    with CodegenFallback {
  override def nullable: Boolean = false

  override def eval(input: InternalRow): Any = {
    merge(InternalRow.fromSeq(children.map(_.eval(input))))
    true
  }

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}
