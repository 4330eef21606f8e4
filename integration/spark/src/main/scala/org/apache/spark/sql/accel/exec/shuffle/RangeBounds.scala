package org.apache.spark.sql.accel.exec.shuffle

import scala.collection.compat._
import scala.collection.mutable.ArrayBuffer

import org.apache.spark.{RangePartitioner, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types.{ArrayType, DataType, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.types.UTF8String
import org.apache.spark.util.Utils
import org.apache.spark.util.random.XORShiftRandom

/**
 * Chooses the bounds of a range partitioning, with the same sample sizes as Spark's
 * `RangePartitioner`. Unlike that class, it copies only the rows that enter a sample.
 */
private[exec] object RangeBounds {
  private val MaxSampleSize = 1e6
  private val Oversampling = 3.0

  /**
   * The size limit, in bytes, for a list of this many range bounds. The limit is low because the
   * bounds are part of the plan, and each running task holds a few copies of the plan in the JVM
   * and the sidecar. Only a very long list is allowed to come near the size limit of a whole plan.
   */
  private def maxBytesFor(bounds: Int): Long = (256L * bounds).max(4L << 20).min(32L << 20)

  /**
   * The approximate overhead of one literal in the sidecar's plan, beyond the bytes of its value.
   */
  private val LiteralBytes = 16L

  /** The length to which an oversized key is cut, in characters, bytes or array elements. */
  private val PrefixLength = 1024

  private final case class Sample(partition: Int, population: Long, rows: Array[InternalRow])

  /** Returns at most `partitions - 1` bounds, sorted. `keys` has one column for each of `order`. */
  def apply(
      keys: RDD[ColumnarBatch],
      order: Seq[SortOrder],
      partitions: Int,
      pointsPerPartition: Int): Seq[InternalRow] = {
    val wanted = math.min(pointsPerPartition.toDouble * partitions, MaxSampleSize)
    val even = math.ceil(Oversampling * wanted / keys.getNumPartitions).toInt
    val first = sample(keys, keys.partitions.indices.map(_ -> even).toMap)

    // A partition with more than its share of the rows is sampled again, in proportion.
    val fraction = math.min(wanted / first.map(_.population).sum.max(1), 1.0)
    val (heavy, light) = first.partition(_.population * fraction > even)
    val sizes = heavy.map(s => s.partition -> math.ceil(s.population * fraction).toInt).toMap
    val candidates = ArrayBuffer.from((light ++ sample(keys, sizes)).flatMap { s =>
      s.rows.map(_ -> s.population.toFloat / s.rows.length)
    })

    implicit val byKeys: Ordering[InternalRow] = ordering(order)
    val bounds = RangePartitioner.determineBounds(candidates, math.min(partitions, candidates.size))
    withinSizeLimit(bounds.toSeq, order.map(_.dataType))
  }

  /** The order of rows that have a column for each key. */
  def ordering(order: Seq[SortOrder]): Ordering[InternalRow] =
    new InterpretedOrdering(order.zipWithIndex.map { case (key, i) =>
      key.copy(child = BoundReference(i, key.dataType, nullable = true))
    })

  /**
   * Shrinks the bounds to the size limit. Any ascending rows are valid bounds, so there are two
   * ways: cut long keys to a prefix, or leave some bounds out. This takes the way that keeps more
   * partitions. Cutting loses none, unless the keys share a long prefix.
   */
  private def withinSizeLimit(bounds: Seq[InternalRow], types: Seq[DataType])(implicit
      ordering: Ordering[InternalRow]): Seq[InternalRow] = {
    val maxBytes = maxBytesFor(bounds.size)
    def bytes(rows: Seq[InternalRow]) = rows.map(row => Values.size(row, types)).sum
    def subsampled(rows: Seq[InternalRow]) = Iterator
      .from(1)
      .map(step => rows.grouped(step).filter(_.size == step).map(_.apply(step / 2)).toSeq)
      .find(bytes(_) <= maxBytes)
      .get
    if (bytes(bounds) <= maxBytes) bounds
    else {
      val cut = bounds.map(Values.cut(_, types)).sorted
      val distinct = cut.head +: cut.zip(cut.tail).collect { case (a, b) if ordering.lt(a, b) => b }
      Seq(subsampled(distinct), subsampled(bounds)).maxBy(_.size)
    }
  }

  /** Computes the size of sort keys in bytes, and cuts long keys to a prefix. */
  private object Values {
    def size(row: InternalRow, types: Seq[DataType]): Long =
      row.toSeq(types).lazyZip(types).map(size).sum

    def cut(row: InternalRow, types: Seq[DataType]): InternalRow =
      InternalRow.fromSeq(row.toSeq(types).lazyZip(types).map(cut))

    private def size(value: Any, dataType: DataType): Long =
      LiteralBytes + ((value, dataType) match {
        case (text: UTF8String, _) => text.numBytes.toLong
        case (bytes: Array[Byte], _) => bytes.length.toLong
        case (list: ArrayData, ArrayType(element, _)) if UnsafeRow.isFixedLength(element) =>
          LiteralBytes * list.numElements()
        case (list: ArrayData, ArrayType(element, _)) =>
          list.toSeq[Any](element).iterator.map(size(_, element)).sum
        case (row: InternalRow, struct: StructType) => size(row, struct.map(_.dataType))
        case _ => 0L
      })

    private def cut(value: Any, dataType: DataType): Any = (value, dataType) match {
      case (text: UTF8String, _) => text.substring(0, PrefixLength)
      case (bytes: Array[Byte], _) => bytes.take(PrefixLength)
      case (list: ArrayData, ArrayType(element, _)) =>
        new GenericArrayData(list.toSeq[Any](element).take(PrefixLength).map(cut(_, element)))
      case (row: InternalRow, struct: StructType) => cut(row, struct.map(_.dataType))
      case _ => value
    }
  }

  private def sample(keys: RDD[ColumnarBatch], sizes: Map[Int, Int]): Seq[Sample] =
    if (sizes.isEmpty) Nil
    else {
      // The tasks return bytes, because Kryo may be set to refuse classes that are not registered.
      val task = (context: TaskContext, batches: Iterator[ColumnarBatch]) =>
        Utils.serialize(reservoir(context.partitionId(), sizes(context.partitionId()), batches))
      val results = keys.sparkContext.runJob(keys, task, sizes.keys.toSeq.sorted)
      results.toSeq.map(Utils.deserialize[Sample](_, getClass.getClassLoader))
    }

  private def reservoir(partition: Int, size: Int, batches: Iterator[ColumnarBatch]): Sample = {
    val random = new XORShiftRandom(partition.toLong)
    val rows = ArrayBuffer.empty[InternalRow]
    var seen = 0L
    for (batch <- batches; i <- 0 until batch.numRows()) {
      seen += 1
      if (seen <= size) rows += batch.getRow(i).copy()
      else {
        val slot = (random.nextDouble() * seen).toLong
        if (slot < size) rows(slot.toInt) = batch.getRow(i).copy()
      }
    }
    Sample(partition, seen, rows.toArray)
  }
}
