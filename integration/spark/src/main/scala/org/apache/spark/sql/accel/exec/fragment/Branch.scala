package org.apache.spark.sql.accel.exec.fragment

import io.substrait.proto.Rel

import org.apache.spark.SparkException
import org.apache.spark.sql.accel.translate.{Rels, Translated}
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * The plan and the inputs of one fragment, while a group of native nodes (a [[Subtree]]) is being
 * translated. The group has one branch, or one for each input of a union in it.
 *
 * @param root the id of the top node
 * @param inputs the input of each leaf, by node id
 * @param metrics the metrics of each node, by node id and then by the sidecar's name for the metric
 */
private[exec] final case class Branch(
    root: Int,
    rel: Rel,
    inputs: Seq[(Int, Input)],
    metrics: Map[Int, Map[String, SQLMetric]]) {
  def numPartitions: Int = inputs.flatMap(_._2.rdd).headOption.fold(1)(_.getNumPartitions)

  /**
   * A copy with `count` partitions, for one side of a Cartesian product. The copy's partition `i`
   * reads the partition `choose(i)` of this branch.
   */
  def repeated(count: Int)(choose: Int => Int): Branch =
    copy(inputs = inputs.map { case (id, input) => id -> new CartesianInput(input, count, choose) })
}

private[exec] object Branch {

  /** Puts the node `id` above `children`. Its partition `i` reads partition `i` of every child. */
  def over(
      children: Seq[Branch],
      id: Int,
      rel: Translated[Rel],
      metrics: Map[String, SQLMetric]): Branch = {
    val planned = rel.fold(why => throw SparkException.internalError(s"Accel: $why"), identity)
    val allMetrics = children.flatMap(_.metrics).toMap + (id -> metrics)
    Branch(id, Rels.node(id, planned), children.flatMap(_.inputs), allMetrics)
  }
}
