package org.apache.spark.sql.accel.boundary

import scala.util.control.NonFatal

import io.accel.proto.Reply

import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Feeds rows that Spark produces to a native fragment: on each request of the sidecar, it copies
 * the next rows of `source` into shared memory as columnar batches.
 *
 * To fill a batch it reads rows that a LIMIT above may never need, and that Spark would not have
 * read. So the first replies are small. And if the source throws, the exception is raised only when
 * the sidecar has taken all earlier rows and asks for more.
 */
final class Adapter(source: Source) extends AutoCloseable {
  import Adapter._

  private val writer = new BatchWriter(source.types)
  private val maxSlice =
    if (source.types.forall(UnsafeRow.isFixedLength)) Layout.MaxRows else MaxVariableSlice
  private var replyRows = FirstReplyRows
  private var ended = false
  private var failure: Throwable = _

  /** The next batch to send, which may not have fit into the previous reply. */
  private var unsent: Parcel = _

  private var current: ColumnarBatch = _
  private var position = 0

  /**
   * Writes the next batches into the shared-memory `region`, and describes them in `reply`. An
   * empty reply means that the source has ended. If not even one batch fits, the reply asks for a
   * larger region.
   */
  def fill(region: MappedRegion, reply: Reply.Builder): Unit = {
    val batchBytes = MaxBatchBytes.min(region.size / 2).max(1)
    var offset = 0L
    var rowsLeft = replyRows
    var more = true
    while (more) {
      if (unsent == null) unsent = gather(rowsLeft.min(Layout.MaxRows), batchBytes)
      more = unsent != null && unsent.size <= region.size - offset
      if (more) {
        rowsLeft -= unsent.rows
        offset = unsent.moveTo(region, offset, reply.addBatchesBuilder())
        unsent = null
        more = rowsLeft > 0
      }
    }
    if (reply.getBatchesCount > 0) replyRows = MaxReplyRows.min(replyRows * 8)
    else if (unsent != null) reply.setNeedBytes(unsent.size)
    else if (failure != null) throw failure
  }

  override def close(): Unit = source.iterator match {
    case closeable: AutoCloseable => closeable.close()
    case _ =>
  }

  /** Returns the next batch, or null at the end. */
  private def gather(maxRows: Int, maxBytes: Int): Parcel = {
    def room = !ended && writer.rows < maxRows && writer.roughSize < maxBytes
    def gathered = if (writer.rows > 0) writer else null
    source match {
      case Source.Parcels(_, parcels) => if (ended) null else pull(parcels)
      case Source.Rows(_, rows) =>
        while (room) {
          val row = pull(rows)
          if (!ended) writer.append(row)
        }
        gathered
      case Source.Batches(_, batches) =>
        while (room) {
          if (current == null || position == current.numRows) {
            current = pull(batches)
            position = 0
          } else {
            // Copy one row first and then ever larger slices, so that very large rows hit the size
            // limit before many of them have been copied.
            val slice = (writer.rows + 1).min(maxSlice)
            val count = (current.numRows - position).min(maxRows - writer.rows).min(slice)
            writer.append(current, position, count)
            position += count
          }
        }
        gathered
    }
  }

  /** Returns the next item. At the end, or if the source throws, sets `ended` and returns null. */
  private def pull[T >: Null](items: Iterator[T]): T =
    try {
      ended = !items.hasNext
      if (ended) null else items.next()
    } catch {
      case NonFatal(e) =>
        failure = e
        ended = true
        null
    }
}

private object Adapter {
  val FirstReplyRows = 64
  val MaxReplyRows = 1 << 16
  val MaxBatchBytes = 1 << 19
  val MaxVariableSlice = 64
}
