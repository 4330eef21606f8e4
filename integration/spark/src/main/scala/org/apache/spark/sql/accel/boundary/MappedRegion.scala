package org.apache.spark.sql.accel.boundary

import java.nio.{ByteBuffer, ByteOrder, MappedByteBuffer}
import java.nio.channels.FileChannel
import java.nio.file.Path
import java.nio.file.StandardOpenOption.{READ, WRITE}

import scala.util.Using

import io.accel.proto.Region
import sun.nio.ch.DirectBuffer

import org.apache.spark.SparkException
import org.apache.spark.storage.StorageUtils
import org.apache.spark.unsafe.Platform

/**
 * A block of memory that is shared with the sidecar. It stays mapped until `unmap` is called or
 * this object is garbage collected.
 *
 * Every address comes from `at`, which checks the bounds, so that a wrong offset from the sidecar
 * raises an exception and cannot crash the JVM.
 */
final class MappedRegion private (val id: Long, buffer: MappedByteBuffer) {
  private val address = buffer.asInstanceOf[DirectBuffer].address()

  val size: Int = buffer.capacity()

  /** The address of the range of `bytes` bytes at `offset`. Throws if it is outside the region. */
  def at(offset: Long, bytes: Long): Long = {
    if (offset < 0 || bytes < 0 || bytes > size - offset) {
      throw SparkException.internalError(s"$bytes bytes at $offset are outside a region of $size")
    }
    address + offset
  }

  /** That range as a little-endian buffer, without a copy. */
  def view(offset: Long, bytes: Long): ByteBuffer = {
    at(offset, bytes)
    (buffer: ByteBuffer).slice(offset.toInt, bytes.toInt).order(ByteOrder.LITTLE_ENDIAN)
  }

  def read(offset: Long, bytes: Long): Array[Byte] = {
    val from = at(offset, bytes)
    val copy = new Array[Byte](bytes.toInt)
    Platform.copyMemory(null, from, copy, Platform.BYTE_ARRAY_OFFSET, bytes)
    copy
  }

  def write(offset: Long, from: Array[Byte], bytes: Int): Unit =
    Platform.copyMemory(from, Platform.BYTE_ARRAY_OFFSET, null, at(offset, bytes), bytes)

  def write(offset: Long, from: ByteBuffer): Unit =
    buffer.put(Math.toIntExact(offset), from, from.position(), from.remaining())

  /**
   * Unmaps the memory. Using the region afterwards, or a vector or string in it, crashes the JVM.
   */
  def unmap(): Unit = StorageUtils.dispose(buffer)
}

object MappedRegion {

  /** Maps a region, which must be smaller than 2 GiB. */
  def apply(region: Region): MappedRegion =
    Using.resource(FileChannel.open(Path.of(region.getPath), READ, WRITE)) { file =>
      new MappedRegion(region.getId, file.map(FileChannel.MapMode.READ_WRITE, 0, region.getSize))
    }
}
