package org.apache.spark.sql.accel.exec.fragment

import org.apache.spark.{Dependency, NarrowDependency, Partition, SparkException, TaskContext}
import org.apache.spark.rdd.RDD

/** One side of a Cartesian product with `count` tasks. Task `i` reads the partition `choose(i)`. */
private final class CartesianInput(input: Input, count: Int, choose: Int => Int) extends Input {
  override val rdd: Option[RDD[_]] = input.rdd.map(new CartesianSideRDD(_, count, choose))

  override def forTask(split: Partition, context: TaskContext): TaskInput = split match {
    case CartesianPartition(_, original) if rdd.isDefined => input.forTask(original, context)
    case _ => input.forTask(split, context)
  }
}

private final case class CartesianPartition(index: Int, original: Partition) extends Partition

/**
 * An RDD that is never computed. It gives Spark's scheduler the lineage and the preferred locations
 * of one side of a Cartesian product.
 */
private final class CartesianSideRDD[T](parent: RDD[T], tasks: Int, choose: Int => Int)
    extends RDD[Unit](parent.context, Nil) {

  override def getDependencies: Seq[Dependency[_]] = List(new NarrowDependency(parent) {
    override def getParents(task: Int): Seq[Int] = List(choose(task))
  })

  override protected def getPartitions: Array[Partition] =
    Array.tabulate(tasks)(task => CartesianPartition(task, parent.partitions(choose(task))))

  override def compute(split: Partition, context: TaskContext): Iterator[Unit] =
    throw SparkException.internalError("A side of a product is read only by its fragment.")
}
