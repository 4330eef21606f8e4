package org.apache.spark.sql.accel.frame

import java.io.{ByteArrayInputStream, InputStream, IOException}
import java.nio.ByteBuffer

import scala.collection.compat._

import org.apache.spark.sql.accel.frame.Format._
import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}

private[accel] object FrameReader {

  /**
   * Reads the next frame as a batch, or None at the end. A corrupt frame is an `IOException`.
   *
   * @param cipher is given if the frames are encrypted
   */
  def read(
      in: InputStream,
      types: Seq[DataType],
      cipher: Option[FrameCipher] = None): Option[ColumnarBatch] =
    readBody(in).flatMap { case (rows, body) =>
      cipher match {
        case Some(key) => read(new ByteArrayInputStream(key.decrypt(body)), types)
        case None => Some(decode(new FrameReader(littleEndian(body)), rows, types))
      }
    }

  /** The header of the next frame, which has passed its checksum, or None at the end. */
  private[frame] def readHeader(in: InputStream): Option[ByteBuffer] = {
    val header = littleEndian(in.readNBytes(HeaderBytes))
    Option.when(header.hasRemaining) {
      check(header.remaining == HeaderBytes, "its header is truncated")
      check(checksum(header.array, 0, 12) == header.getInt(12), "its header fails its checksum")
      check(header.getShort(0) == Version, s"it has version ${header.getShort(0)}, not $Version")
      header
    }
  }

  /** The number of rows and the body of the next frame, which has passed its checksums. */
  private def readBody(in: InputStream): Option[(Int, Array[Byte])] =
    readHeader(in).map { header =>
      val body = new Array[Byte](header.getInt(4))
      check(in.readNBytes(body, 0, body.length) == body.length, "it is truncated")
      check(checksum(body, 0, body.length) == header.getInt(8), "its body fails its checksum")
      rowsOf(header.array) -> body
    }

  private def decode(reader: FrameReader, rows: Int, types: Seq[DataType]): ColumnarBatch = {
    val columns = Packing.of(types) match {
      case Some(packing) => packing.unpack(packing.storedTypes.map(reader.column(_, rows)), rows)
      case None => types.map(reader.column(_, rows))
    }
    new ColumnarBatch(columns.toArray[ColumnVector], rows)
  }

  private def check(holds: Boolean, otherwise: => String): Unit =
    if (!holds) throw new IOException(s"corrupt frame: $otherwise")
}

/** Decodes the body of one frame, which has passed its checksum. */
private final class FrameReader private (in: ByteBuffer) {

  def column(dataType: DataType, rows: Int): FrameVector = {
    val vector = new FrameVector(dataType)
    val present = if (rows == 0 || dataType == NullType) 0 else readNulls(vector, rows)
    if (present == 0) vector.nulls = Array.fill(rows)(true)

    // Only the rows that are not null have stored values.
    def byRow(values: Array[Long]) = if (present == rows) values else spread(values, vector.nulls)
    def readElements(types: DataType*): Unit = {
      val total = if (present == 0) 0 else varint().toInt
      val lengths = integers(present, is32Bit = true)
      vector.values = byRow(offsets(lengths))
      vector.lengths = byRow(lengths)
      vector.children = types.map(column(_, total)).toArray
    }
    dataType match {
      case struct: StructType => vector.children = struct.fields.map(f => column(f.dataType, rows))
      case Variants() => vector.children = Variants.Stored.fields.map(f => column(f.dataType, rows))
      case ArrayType(element, _) => readElements(element)
      case MapType(key, value, _) => readElements(key, value)
      case _: StringType | BinaryType if present > 0 =>
        val entries = varint().toInt
        val bytes = varint().toInt
        val lengths = integers(if (entries == 0) present else entries, is32Bit = true)
        vector.text = texts(bytes, lengths)
        val indices = Option.when(entries > 0)(integers(present, is32Bit = true))
        vector.values = byRow(indices.foldLeft(offsets(lengths))(gather))
        vector.lengths = byRow(indices.foldLeft(lengths)(gather))
      case decimal: DecimalType if isWide(decimal) && present > 0 =>
        val hasHighWords = in.get() != 0
        vector.values = byRow(integers(present, is32Bit = false))
        if (hasHighWords) vector.highWords = byRow(integers(present, is32Bit = false))
      case _ => vector.values = byRow(integers(present, is32Bit(dataType)))
    }
    vector
  }

  /**
   * Reads a column's null flags into `vector`, and returns the number of rows that are not null.
   */
  private def readNulls(vector: FrameVector, rows: Int): Int = in.get().toInt match {
    case NoNulls => rows
    case OnlyNulls => 0
    case _ =>
      val flags = new Array[Long](rows)
      addBits(flags, 0, width = 1, shift = 0)
      vector.nulls = new Array[Boolean](rows)
      var present = 0
      for (row <- 0 until rows) if (flags(row) == 0) present += 1 else vector.nulls(row) = true
      present
  }

  /** Reads strings that have these lengths, and this many bytes in all. */
  private def texts(bytes: Int, lengths: Array[Long]): Array[Byte] = {
    val prefix = new Array[Byte](varint().toInt)
    in.get(prefix)
    val rest = text(bytes - prefix.length * lengths.length)
    if (prefix.isEmpty) rest
    else {
      val whole = ByteBuffer.allocate(bytes)
      for (i <- lengths.indices) {
        val from = whole.position() - i * prefix.length
        whole.put(prefix).put(rest, from, lengths(i).toInt - prefix.length)
      }
      whole.array
    }
  }

  private def text(bytes: Int): Array[Byte] = {
    val text = new Array[Byte](bytes)
    if (varint() == 0) in.get(text) else S2.decompress(in, text)
    text
  }

  /**
   * Reads `count` integers. If `is32Bit`, only the low 32 bits of each result are meaningful: the
   * writer's arithmetic wraps around at 32 bits, and this method adds in 64.
   */
  private def integers(count: Int, is32Bit: Boolean): Array[Long] = {
    val values = new Array[Long](count)
    def fill(from: Int, tag: Int): Unit =
      if (tag == Plain)
        for (i <- from until count) values(i) = if (is32Bit) in.getInt else in.getLong
      else {
        java.util.Arrays.fill(values, from, count, varint())
        addBits(values, from, tag.min(32), shift = 0)
        if (tag > 32) addBits(values, from, tag - 32, shift = 32)
      }
    if (count > 0) in.get() & 0xff match {
      case Delta =>
        values(0) = varint()
        fill(1, in.get() & 0xff)
        for (i <- 1 until count) values(i) += values(i - 1)
      case tag => fill(0, tag)
    }
    values
  }

  /**
   * Reads one bit-packed number of `width` bits for each of `values` from the index `from` on,
   * shifts it left by `shift`, and adds it to that value.
   */
  private def addBits(values: Array[Long], from: Int, width: Int, shift: Int): Unit = {
    val (bytes, mask) = (in.array, (1L << width) - 1)
    var at = in.position()
    var pending = 0L
    var pendingBits = 0
    var i = from
    while (i < values.length) {
      while (pendingBits < width) {
        pending |= (bytes(at) & 0xffL) << pendingBits
        pendingBits += 8
        at += 1
      }
      values(i) += (pending & mask) << shift
      pending >>>= width
      pendingBits -= width
      i += 1
    }
    in.position(at)
  }

  private def varint(): Long = {
    val zigzag = S2.unsignedVarint(in)
    (zigzag >>> 1) ^ -(zigzag & 1)
  }

  private def offsets(lengths: Array[Long]): Array[Long] = {
    val offsets = new Array[Long](lengths.length)
    for (i <- 1 until lengths.length) offsets(i) = offsets(i - 1) + lengths(i - 1)
    offsets
  }

  private def gather(entries: Array[Long], indices: Array[Long]): Array[Long] = {
    val values = new Array[Long](indices.length)
    for (i <- indices.indices) values(i) = entries(indices(i).toInt)
    values
  }

  /** Moves the values of the non-null rows, which are stored with no gaps, to their row numbers. */
  private def spread(values: Array[Long], nulls: Array[Boolean]): Array[Long] = {
    val byRow = new Array[Long](nulls.length)
    var next = 0
    for (row <- nulls.indices) if (!nulls(row)) {
      byRow(row) = values(next)
      next += 1
    }
    byRow
  }
}
