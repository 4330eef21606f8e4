package org.apache.spark.sql.accel.exec

import java.lang.Double.{doubleToLongBits, longBitsToDouble}
import java.nio.{ByteBuffer, ByteOrder}

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase
import org.apache.spark.sql.catalyst.trees.TernaryLike
import org.apache.spark.sql.types._
import org.apache.spark.util.collection.OpenHashMap

/**
 * Spark's `Percentile`, with a buffer that is the engine's own state. Spark runs it only when it
 * takes over a task or a stage. The buffer is little-endian:
 * {{{
 * bytes of the singles (4) | singles: a word each | bins: a word and a count (8) each
 * }}}
 * A word is a `Long` that sorts as its value does. The same one may occur several times.
 */
private[accel] final case class PackedPercentile(
    child: Expression,
    percentageExpression: Expression,
    frequencyExpression: Expression,
    reverse: Boolean,
    mutableAggBufferOffset: Int = 0,
    inputAggBufferOffset: Int = 0)
    extends PercentileBase
    with TernaryLike[Expression] {
  import PackedPercentile._

  override def serialize(counts: OpenHashMap[AnyRef, Long]): Array[Byte] = {
    val out = ByteBuffer.allocate(4 + 16 * counts.size).order(ByteOrder.LITTLE_ENDIAN).putInt(0)
    counts.foreach { case (value, count) => out.putLong(wordOf(value)).putLong(count) }
    out.array
  }

  override def deserialize(bytes: Array[Byte]): OpenHashMap[AnyRef, Long] = {
    val in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    val (counts, binsStart) = (createAggregationBuffer(), 4 + in.getInt)
    val decode = decoders(child.dataType)
    while (in.hasRemaining) {
      val isSingle = in.position() < binsStart
      val value = decode(in.getLong)
      val count = if (isSingle) 1L else in.getLong
      counts.changeValue(value, count, _ + count)
    }
    counts
  }

  override def prettyName: String = "percentile"
  override def discrete: Boolean = false
  override def first: Expression = child
  override def second: Expression = percentageExpression
  override def third: Expression = frequencyExpression

  override def withNewMutableAggBufferOffset(offset: Int): PackedPercentile =
    copy(mutableAggBufferOffset = offset)

  override def withNewInputAggBufferOffset(offset: Int): PackedPercentile =
    copy(inputAggBufferOffset = offset)

  override protected def withNewChildrenInternal(
      value: Expression,
      percentage: Expression,
      frequency: Expression): PackedPercentile = copy(value, percentage, frequency)
}

private[accel] object PackedPercentile {
  def supports(dataType: DataType): Boolean = decoders.isDefinedAt(dataType)

  private val decoders: PartialFunction[DataType, Long => AnyRef] = {
    case DoubleType => word => Double.box(longBitsToDouble(flipped(word)))
    case FloatType => word => Float.box(longBitsToDouble(flipped(word)).toFloat)
    case LongType | _: DayTimeIntervalType => word => Long.box(word)
    case IntegerType => word => Int.box(word.toInt)
    case decimal: DecimalType if decimal.precision <= Decimal.MAX_LONG_DIGITS =>
      word => Decimal.createUnsafe(word, decimal.precision, decimal.scale)
  }

  private def wordOf(value: Any): Long = value match {
    case x: Double => flipped(doubleToLongBits(x))
    case x: Float => wordOf(x.toDouble)
    case x: Decimal => x.toUnscaledLong
    case x => x.asInstanceOf[Number].longValue
  }

  /** Reverses the order of the negative doubles among bit patterns. It is its own inverse. */
  private def flipped(bits: Long): Long = bits ^ (bits >> 63 >>> 1)
}
