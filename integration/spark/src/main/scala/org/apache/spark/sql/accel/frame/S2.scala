package org.apache.spark.sql.accel.frame

import java.nio.ByteBuffer

/**
 * Decompresses a block in the S2 format, which none of Spark's libraries can read. S2 is Snappy
 * with one addition: a copy whose one-byte offset is 0 reuses the offset of the previous copy, and
 * may be far longer than Snappy allows.
 */
private object S2 {

  /** Reads one block from `in`, which is little-endian. `out` must have the decompressed size. */
  def decompress(in: ByteBuffer, out: Array[Byte]): Unit = {
    def number(bytes: Int): Int =
      (0 until bytes).foldLeft(0)((n, i) => n | (in.get & 0xff) << 8 * i)
    require(unsignedVarint(in) == out.length, "an S2 block's size does not match its frame")
    var at = 0
    var offset = 0
    while (at < out.length) {
      val tag = in.get & 0xff
      val (kind, rest) = (tag & 3, tag >> 2)
      var length = rest + 1
      if (kind == 0) {
        if (rest >= 60) length = number(rest - 59) + 1
        in.get(out, at, length)
      } else {
        if (kind == 1) {
          val near = (rest >> 3) << 8 | in.get & 0xff
          val code = rest & 7
          length =
            4 + (if (near > 0 || code < 5) code else number(code - 4) + RepeatBases(code - 5))
          if (near > 0) offset = near
        } else offset = if (kind == 2) in.getShort & 0xffff else in.getInt
        repeat(out, at, offset, length)
      }
      at += length
    }
  }

  def unsignedVarint(in: ByteBuffer): Long = {
    var value = 0L
    var shift = 0
    var more = true
    while (more) {
      val byte = in.get
      value |= (byte & 0x7fL) << shift
      shift += 7
      more = byte < 0
    }
    value
  }

  /**
   * A copy that reuses the previous copy's offset may store its length in one, two or three extra
   * bytes. These are the numbers to add to the stored length in each of the three cases.
   */
  private val RepeatBases = Array(4, 1 << 8, 1 << 16)

  /**
   * Copies `length` bytes to `at` from `offset` bytes earlier. The two ranges may overlap, so each
   * step copies only bytes that have already been written.
   */
  private def repeat(out: Array[Byte], at: Int, offset: Int, length: Int): Unit = {
    require(offset > 0, "an S2 block has a copy with no offset")
    var done = 0
    while (done < length) {
      val step = math.min(offset + done, length - done)
      System.arraycopy(out, at - offset, out, at + done, step)
      done += step
    }
  }
}
