package org.apache.spark.sql.accel.exec.python

import java.io.OutputStream

import org.apache.spark.sql.accel.boundary.arrow.BatchBuilder
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The limits of an Arrow batch. As in Spark, the row that reaches `bytes` is the batch's last. */
final case class BatchLimits(rows: Int, bytes: Long)

object BatchLimits {
  val Unlimited: BatchLimits = BatchLimits(Int.MaxValue, Long.MaxValue)

  /** The limits for the values of Spark's settings, in which 0 or less means no limit. */
  def of(rows: Int, bytes: Long = Long.MaxValue): BatchLimits =
    BatchLimits(if (rows > 0) rows else Int.MaxValue, bytes)
}

/**
 * Cuts a fragment's output into the same Arrow batches that Spark would make of its rows.
 *
 * @param groups if it is given, no batch has rows of two groups
 */
final class ArrowBatches private[accel] (
    input: Iterator[ColumnarBatch],
    builder: BatchBuilder,
    limits: BatchLimits,
    groups: Option[Groups] = None) {
  private var current: ColumnarBatch = _
  private var position = 0
  private var rowsOfCurrent = 0

  /** Whether the next batch continues the group of the last one. */
  var isInGroup = false

  def hasNext: Boolean = {
    while (position == rowsOfCurrent && input.hasNext) {
      current = input.next()
      position = 0
      rowsOfCurrent = current.numRows
    }
    position < rowsOfCurrent
  }

  /** Writes the next batch, which must exist, as a message of Arrow's stream format. Returns its size. */
  def writeNext(out: OutputStream): Long = next(_.writeTo(out))

  /** Builds the next batch, which must exist, and passes it to `use`. */
  private[accel] def next[T](use: BatchBuilder => T): T = {
    if (!isInGroup) groups.foreach(_.startAt(current, position))
    var isFull = false
    var count = available
    while (!isFull && count > 0) {
      count = count.min(limits.rows - builder.rows)
      def reachesLimit(rows: Int) = builder.sizeWith(current, position, rows) >= limits.bytes
      isFull = limits.bytes < Long.MaxValue && reachesLimit(count)
      if (isFull) count = 1 + Bisect.first(count - 1)(last => reachesLimit(last + 1))
      builder.append(current, position, count)
      position += count
      isFull ||= builder.rows == limits.rows
      count = if (isFull && groups.isEmpty) 0 else available
    }
    isInGroup = count > 0
    try use(builder)
    finally builder.clear()
  }

  /** The rows at the start of the unread input that may join the batch. */
  private def available: Int =
    if (!hasNext) 0 else groups.fold(rowsOfCurrent - position)(_.rowsFrom(current, position))
}

private object Bisect {

  /** The first index below `count` for which `holds`, or `count`. It must hold for all later ones. */
  def first(count: Int)(holds: Int => Boolean): Int = {
    var (low, high) = (0, count)
    while (low < high) {
      val middle = (low + high) >>> 1
      if (holds(middle)) high = middle else low = middle + 1
    }
    low
  }
}
