package org.apache.spark.sql.accel.boundary.arrow

import java.util.concurrent.ConcurrentLinkedQueue

import org.apache.spark.TaskContext
import org.apache.spark.memory.{MemoryConsumer, MemoryMode}
import org.apache.spark.sql.execution.python.accel.ByteQueue
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Keeps the leading columns of a fragment's batches until a UDF's results for their rows arrive.
 * One thread may add while another takes.
 *
 * Usually only a few batches wait, each in a builder that is then used again. But a UDF may read
 * all its input before it answers. So once the builders have taken `MaxKeptBytes`, or Spark grants
 * them no more, further batches are copied to a queue that spills.
 */
private[accel] final class HeldColumns(types: Seq[DataType], context: TaskContext) {
  import HeldColumns._

  private val memory = new MemoryConsumer(context.taskMemoryManager(), MemoryMode.ON_HEAP) {
    override def spill(bytes: Long, trigger: MemoryConsumer): Long = 0
  }
  context.addTaskCompletionListener[Unit](_ => memory.freeMemory(memory.getUsed))

  private val overflow = new ByteQueue(context)
  private val waiting = new ConcurrentLinkedQueue[Held]
  private val free = new ConcurrentLinkedQueue[Slot]

  /** The slot that is being read, and its rows that have no results yet. */
  private var current = Option.empty[Slot]
  private var unread = ArrowRows(Nil, 0)

  def add(batch: ColumnarBatch): Unit = {
    val slot = Option(free.poll()).getOrElse(new Slot(new BatchBuilder(types.indices.zip(types))))
    slot.builder.append(batch, 0, batch.numRows)
    if (reserve(slot)) waiting.add(Held(batch.numRows, Some(slot)))
    else {
      slot.builder.buffers.foreach(buffer => overflow.add(buffer.array, buffer.paddedSize))
      waiting.add(Held(batch.numRows, None))
      release(slot)
    }
  }

  /** The rows of `results`, each after the held columns of the next row. */
  def before(results: ArrowRows): Iterator[ArrowRows] = {
    var rest = results
    Iterator.continually(rest).takeWhile(_.rows > 0).map { _ =>
      if (unread.rows == 0) advance()
      val joined = ArrowRows(unread.columns ++ rest.columns, unread.rows.min(rest.rows))
      unread = unread.drop(joined.rows)
      rest = rest.drop(joined.rows)
      joined
    }
  }

  private def advance(): Unit = {
    current.foreach(release)
    val held = waiting.remove()
    current = held.slot
    val buffers = current.fold(Iterator.continually(overflow.remove())) {
      _.builder.buffers.iterator.map(buffer => buffer.contents.slice(0, buffer.size))
    }
    unread = ArrowRows.all(types.toList.map(ArrowColumn.read(_, buffers)), held.rows)
  }

  /** Whether all the memory of a slot is reserved, after reserving what it has grown by. */
  private def reserve(slot: Slot): Boolean = {
    val size = slot.builder.buffers.map(_.capacity + BufferOverhead).sum
    if (size > slot.reserved && memory.getUsed + size - slot.reserved <= MaxKeptBytes) {
      slot.reserved += memory.acquireMemory(size - slot.reserved)
    }
    size <= slot.reserved
  }

  private def release(slot: Slot): Unit = {
    slot.builder.clear()
    free.add(slot)
  }
}

private object HeldColumns {

  /** As much as one page of Spark's own queue, which cannot spill the page that it is writing. */
  private val MaxKeptBytes = 64L << 20

  /** About the size of the objects around a buffer's bytes. */
  private val BufferOverhead = 128L

  private final class Slot(val builder: BatchBuilder) {
    var reserved = 0L
  }

  /** A batch that waits. If it has no slot, its buffers are in the queue that spills. */
  private final case class Held(rows: Int, slot: Option[Slot])
}
