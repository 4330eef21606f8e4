package org.apache.spark.sql.accel.exec.python

import scala.annotation.tailrec

import org.apache.spark.sql.accel.shim.Fields
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.python._
import org.apache.spark.sql.execution.python.accel.GroupArguments

/**
 * What one of Spark's operators asks of Python, in the same terms for every kind of operator.
 *
 * @param chains the functions for each result, the innermost first: `f(g(x))` is one chain
 * @param sent the values that Python gets for each row
 * @param arguments for each chain, what the worker is told about its arguments: their positions in
 *   `sent`, with the names of keyword arguments
 * @param results the columns that Python returns
 */
private[accel] final class PythonOperator(
    val kind: PythonOperator.Kind,
    val evalType: Int,
    val chains: Seq[Seq[PythonUDF]],
    val sent: Seq[Expression],
    val arguments: Seq[Seq[(Int, Option[String])]],
    val results: Seq[Attribute],
    val childOutput: Seq[Attribute]) {

  /** What the fragment below outputs: the child's columns, and then the computed arguments. */
  val input: Seq[Expression] = childOutput ++ sent.filterNot(isOfChild)

  def positionOf(value: Expression): Int = input.indexWhere(isSame(_, value))

  private def isOfChild(value: Expression) = childOutput.exists(isSame(_, value))
  private def isSame(a: Expression, b: Expression) = (a eq b) || a.semanticEquals(b)
}

private[accel] object PythonOperator {
  sealed trait Kind extends Serializable

  /** UDFs that add columns to each row. */
  case object Scalar extends Kind

  /** `mapInPandas` and `mapInArrow`. */
  case object Batches extends Kind

  /** `applyInPandas` and `applyInArrow`. The second gets its columns in a struct. */
  final case class Grouped(keys: Seq[Attribute], inStruct: Boolean) extends Kind

  def unapply(op: SparkPlan): Option[PythonOperator] = op match {
    case udfs: ArrowEvalPythonExec => Some(scalar(udfs))
    case _: MapInBatchExec => Some(ofTable(op, Batches, op.children.head.output, Seq(0)))
    case pandas: FlatMapGroupsInPandasExec =>
      Some(grouped(op, Grouped(pandas.groupingAttributes, inStruct = false)))
    // Spark 3.5 lacks this class.
    case _ if op.getClass.getSimpleName == "FlatMapGroupsInArrowExec" =>
      val keys = Fields.of(op).toMap.apply("groupingAttributes").asInstanceOf[Seq[Attribute]]
      Some(grouped(op, Grouped(keys, inStruct = true)))
    case _ => None
  }

  /** As in Spark's `EvalPythonEvaluatorFactory`, equal arguments are sent once. */
  private def scalar(op: ArrowEvalPythonExec): PythonOperator = {
    @tailrec def chain(udfs: List[PythonUDF]): Seq[PythonUDF] = udfs.head.children match {
      case Seq(inner: PythonUDF) => chain(inner :: udfs)
      case _ => udfs
    }
    val chains = op.udfs.map(udf => chain(List(udf)))
    var sent = Vector.empty[Expression]
    def position(value: Expression) = Some(sent.indexWhere(_.semanticEquals(value)))
      .filter(_ >= 0)
      .getOrElse {
        sent :+= value
        sent.size - 1
      }
    val arguments = chains.toList.map(_.head.children.toList.map {
      case NamedArgumentExpression(name, value) => position(value) -> Some(name)
      case value => position(value) -> None
    })
    new PythonOperator(
      Scalar,
      op.evalType,
      chains,
      sent,
      arguments,
      op.resultAttrs,
      op.child.output)
  }

  private def grouped(op: SparkPlan, kind: Grouped): PythonOperator = {
    val (sent, offsets) = GroupArguments(op.children.head.output, kind.keys)
    ofTable(op, kind, sent, offsets)
  }

  private def ofTable(op: SparkPlan, kind: Kind, sent: Seq[Attribute], offsets: Seq[Int]) = {
    val udf = op.expressions.collectFirst { case udf: PythonUDF => udf }.get
    val arguments = Seq(offsets.map(_ -> None))
    new PythonOperator(
      kind,
      udf.evalType,
      Seq(Seq(udf)),
      sent,
      arguments,
      op.output,
      op.children.head.output)
  }
}
