package org.apache.spark.sql.accel.exec.shuffle

import scala.collection.compat._

/**
 * A block with far more rows than the other blocks of its map task.
 *
 * @param keyHash Spark's hash of the key that most of the rows have, if any does
 * @param keyRows roughly how many rows have that key
 */
private[accel] final case class HeavyBlock(
    mapper: Int,
    partition: Int,
    rows: Long,
    keyHash: Int,
    keyRows: Long)

/** A key that has most of the rows of its partition, and roughly how many. */
private[accel] final case class HotKey(rows: Long, isNull: Boolean)

/**
 * Estimates how the rows of a finished hash shuffle fall into blocks. Map tasks report only their
 * heavy blocks, so the driver keeps nothing for an even shuffle. All other rows, and those of
 * rescued tasks, are taken to be spread evenly.
 *
 * @param reported may list a block several times, if its task ran again
 */
private[accel] final class RowCounts(
    reported: Seq[HeavyBlock],
    totalRows: Long,
    val mappers: Int,
    val partitions: Int) {
  private val heavy: Map[Int, Seq[HeavyBlock]] =
    reported.distinctBy(b => (b.mapper, b.partition)).groupBy(_.partition).withDefaultValue(Nil)

  private val lightBlockRows: Double = {
    val all = heavy.values.flatten
    (totalRows - all.iterator.map(_.rows).sum).max(0).toDouble /
      (mappers.toLong * partitions - all.size).max(1)
  }

  def isEven: Boolean = heavy.isEmpty

  def rows(partition: Int): Double =
    heavy(partition).map(_.rows).sum + (mappers - heavy(partition).size) * lightBlockRows

  /** The rows of each block of a partition, by map task. */
  def blockRows(partition: Int): IndexedSeq[Double] = {
    val exact = exactBlockRows(partition)
    (0 until mappers).map(exact.get(_).fold(lightBlockRows)(_.toDouble))
  }

  /** The rows of a partition's heavy blocks, by map task. These are not estimates. */
  def exactBlockRows(partition: Int): Map[Int, Long] =
    heavy(partition).map(block => block.mapper -> block.rows).toMap

  def hotKey(partition: Int): Option[HotKey] = heavy(partition)
    .groupBy(_.keyHash)
    .iterator
    .map { case (hash, blocks) => HotKey(blocks.map(_.keyRows).sum, hash == RowCounts.NullHash) }
    .find(_.rows > rows(partition) / 2)
}

private object RowCounts {

  /** Spark's hash skips nulls, so the hash of a null key is its seed. */
  private val NullHash = 42
}
