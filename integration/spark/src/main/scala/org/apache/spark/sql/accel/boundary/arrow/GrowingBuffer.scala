package org.apache.spark.sql.accel.boundary.arrow

import java.io.OutputStream
import java.nio.{ByteBuffer, MappedByteBuffer}
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.nio.channels.Channels

import org.apache.spark.storage.StorageUtils

/**
 * One buffer of an Arrow column that is being built. A large one lies outside the heap, as Spark's
 * Arrow buffers do, so that a huge group needs no larger heap than in Spark.
 */
private final class GrowingBuffer {
  import GrowingBuffer._

  private var memory = allocate(FirstBytes)

  var size = 0

  /** The size as Arrow pads it. */
  def paddedSize: Int = Math.addExact(size, 7) & ~7

  def capacity: Int = memory.capacity

  /** The whole memory of the buffer, which is valid until it next grows. */
  def contents: ByteBuffer = memory

  /** Adds `bytes` bytes of any value, and returns them. */
  def extend(bytes: Long): ByteBuffer = {
    val start = size
    size = Math.toIntExact(start + bytes)
    if (paddedSize > memory.capacity) {
      val larger = (2L * memory.capacity).min(MaxBytes).toInt.max(paddedSize)
      replace(allocate(larger).put(0, memory, 0, start))
    }
    memory.slice(start, bytes.toInt).order(LITTLE_ENDIAN)
  }

  /** Grows to hold `count` bits. Every byte that this adds is `fill`. */
  def extendToBits(count: Int, fill: Byte): Unit = {
    val added = extend((count + 7L) / 8 - size)
    while (added.hasRemaining) added.put(fill)
  }

  def flipBit(index: Int): Unit =
    memory.put(index >>> 3, (memory.get(index >>> 3) ^ 1 << (index & 7)).toByte)

  /** An array that starts with the padded contents. */
  def array: Array[Byte] =
    if (memory.hasArray) memory.array
    else ByteBuffer.allocate(paddedSize).put(0, memory, 0, size).array

  def writePadded(out: OutputStream): Unit = {
    for (i <- size until paddedSize) memory.put(i, 0.toByte)
    if (memory.hasArray) out.write(memory.array, 0, paddedSize)
    else Channels.newChannel(out).write(memory.slice(0, paddedSize))
  }

  def clear(): Unit = {
    size = 0
    if (memory.isDirect) replace(allocate(FirstBytes))
  }

  private def replace(next: ByteBuffer): Unit = {
    if (memory.isDirect) StorageUtils.dispose(memory.asInstanceOf[MappedByteBuffer])
    memory = next
  }
}

private object GrowingBuffer {
  private val FirstBytes = 64
  private val MaxHeapBytes = 16 << 20
  private val MaxBytes = Int.MaxValue & ~7L

  private def allocate(bytes: Int): ByteBuffer =
    if (bytes > MaxHeapBytes) ByteBuffer.allocateDirect(bytes) else ByteBuffer.allocate(bytes)
}
