package org.apache.spark.sql.accel.translate.functions

import java.io.{ByteArrayInputStream, DataInputStream}
import java.math.{BigDecimal => JavaDecimal}

import scala.util.Try

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * A point in which builds of Spark give different results. Patch releases and vendors carry fixes
 * back to older versions, so a version number does not tell which result a build gives. Instead,
 * `probe` asks the running Spark, once, and the first time that a query needs to know.
 *
 * @param known for each result of the probe that the engine can imitate, the options that make it
 *   do so. With any other result, Spark evaluates the function.
 */
private[functions] final class Behaviour(probe: => Any)(known: (String, Options)*) {
  lazy val result: String = {
    val conf = new SQLConf
    conf.setConf(SQLConf.ANSI_ENABLED, true)
    Try(SQLConf.withExistingConf(conf)(String.valueOf(probe))).getOrElse("error")
  }

  def options: Option[Options] = known.toMap.get(result)

  /** Whether the engine gives this build's result with no options. */
  def isUsual: Boolean = options.contains(Nil)
}

/**
 * The points in which the supported releases of Spark differ. The result that needs no options is
 * that of Spark 4.1.2. Where releases differ only on rare values, such as a position of -2^31, there
 * is no entry: the engine has Spark evaluate those rows.
 */
private[functions] object Behaviours {
  private val Emoji = new String(Character.toChars(0x1f600))
  private val Utc = Some("UTC")
  private val Fdlibm = Seq("formula" -> "fdlibm")

  /** Spark 4.2 computes asinh and acosh by the more precise formulas of fdlibm. */
  val AsinhFormula =
    new Behaviour(Asinh(Literal(-1e10)).eval())("-Infinity" -> Nil, "-23.7189981105004" -> Fdlibm)
  val AcoshFormula = new Behaviour(Acosh(Literal(1.0000001)).eval().toString.take(12))(
    "4.4721359189" -> Nil,
    "4.4721359190" -> Fdlibm)

  /** Since 4.0.5, 4.1.4 and 4.2.1, regexp_instr counts an emoji as one character, not as two. */
  val RegexpPositions =
    new Behaviour(RegExpInStr(Literal(s"${Emoji}a"), Literal("a"), Literal(0)).eval())(
      "3" -> Nil,
      "2" -> Seq("positions" -> "code_points"))

  /** Before 3.5.9, 4.0.4 and 4.1.2, a LIKE pattern with an emoji matches nothing (SPARK-55453). */
  val LikeEmoji =
    new Behaviour(Like(Literal(s"${Emoji}a"), Literal(s"${Emoji}_"), '\\').eval())("true" -> Nil)

  /** Outside ANSI mode, Spark 3.5 wraps the seconds of a timestamp that do not fit an integer. */
  val TimestampToInteger =
    new Behaviour(Cast(timestamp(300000000L), ByteType, Utc, EvalMode.LEGACY).eval())(
      "null" -> Nil,
      "44" -> Seq("timestamp_overflow" -> "wrap"))

  /** Before 4.1, a timestamp becomes a decimal by way of a double, which loses digits. */
  val TimestampToDecimal =
    new Behaviour(Cast(timestamp(253402300799999999L), DecimalType(20, 6), Utc).eval())(
      "253402300799.999999" -> Nil,
      "253402300800.000000" -> Seq("timestamp_digits" -> "double"))

  /**
   * In Havana, November 2020 began twice, because the clocks went back at 01:00. Spark 4.3
   * truncates a later day of that month to the second midnight, and older versions to the first.
   */
  val RepeatedMidnight = new Behaviour(
    TruncTimestamp(Literal("MONTH"), timestamp(1605459600000000L), Some("America/Havana")).eval())(
    "1604203200000000" -> Nil,
    "1604206800000000" -> Seq("repeated_midnight" -> "same_offset"))

  /** Spark 3.5.0 rounds a product or a quotient of decimals to 38 digits first (SPARK-45786). */
  val DecimalRounding = new Behaviour({
    val divisor = Literal(Decimal(new JavaDecimal(21), 38, 0), DecimalType(38, 0))
    new Divide(Literal(Decimal(1), DecimalType(1, 0)), divisor).eval().toString.takeRight(4)
  })("6190" -> Nil, "6191" -> Seq("rounding" -> "twice"))

  /** Spark 4.3 interpolates by another formula, which rounds differently. */
  val Interpolation =
    new Behaviour(aggregate(new Percentile(doubles, Literal(0.3)), 1.0, 2.0))(
      "1.2999999999999998" -> Nil,
      "1.3" -> Seq("interpolation" -> "difference"))

  /** Spark 4.3 merges the moments of no rows exactly. Before, var_pop(1e200) overflows to NaN. */
  val EmptyMoments = new Behaviour({
    val variance = VariancePop(doubles)
    val buffers = variance.aggBufferAttributes ++ variance.inputAggBufferAttributes
    evaluate(variance.mergeExpressions.last, buffers, 0, 0, 0, 1, 1e200, 0)
  })("NaN" -> Nil, "0.0" -> Seq("merge" -> "skip_empty"))

  /** The correlation with a constant column is a division by zero, and in Spark 4.3 null. */
  val ConstantCorrelation = new Behaviour({
    val corr = Corr(doubles, doubles)
    evaluate(corr.evaluateExpression, corr.aggBufferAttributes, 2, 1, 1, 0, 0, 1)
  })("error" -> Nil, "null" -> Seq("constant" -> "null"))

  /** Older releases swap the arguments of regr_r2 when one of them is constant. */
  val Determination = new Behaviour({
    val r2 = RegrR2(doubles, doubles)
    Seq(0.0, 3.0).map(evaluate(r2.evaluateExpression, r2.aggBufferAttributes, 2, 1, 1, 1, _, 7))
  })(s"List(1.0, ${math.pow(1 / math.sqrt(21), 2)})" -> Nil)

  /** Before 3.5.2, the variance in regr_slope and regr_intercept counts an x whose y is null. */
  val LineOfPairs = new Behaviour({
    val slope = RegrSlope(Literal(null, DoubleType), Literal(1.0))
    evaluate(slope.updateExpressions(4), slope.aggBufferAttributes, 0, 0, 0, 0, 0, 0, 0)
  })("0.0" -> Nil)

  /** collect_set gives its elements in the order of a hash set, which Scala 2.13 rewrote. */
  val SetOrder = new Behaviour(collectSet(IntegerType, 1, 2, 3, 4, 5).mkString(" "))(
    "1 2 3 4 5" -> Nil,
    "1 5 2 3 4" -> Seq("hash_set" -> "flat"))

  /** Spark 4.2 has one zero and one NaN. Before, NaNs repeat, and with Scala 2.12 zeros do too. */
  val SetOfFloats = new Behaviour(
    collectSet(DoubleType, -0.0, 0.0, Double.NaN, Double.NaN).sorted.mkString(" "))(
    "-0.0 NaN NaN" -> Nil,
    "-0.0 0.0 NaN NaN" -> Seq("floats" -> "signed_zeros"),
    "0.0 NaN" -> Seq("floats" -> "normalized"))

  /** Spark 4.2 counts 0.0 and -0.0 together for mode. */
  val ModeOfZeros =
    new Behaviour(aggregate(new Mode(doubles), 0.0, -0.0, 0.0, -0.0, 1.0, 1.0, 1.0))(
      "1.0" -> Nil,
      "0.0" -> Seq("floats" -> "normalized"))

  /** The first releases of Spark 3.5 count each NaN apart in mode and percentile (SPARK-45599). */
  val CountedNaNs = new Behaviour(
    aggregate(new Mode(doubles), Double.NaN, Double.NaN, Double.NaN, 1.0, 1.0))("NaN" -> Nil)

  /** Spark 4.1 brought version 2 of the Bloom filter's format, which older versions cannot read. */
  val BloomFormat = new Behaviour({
    val bloom =
      new BloomFilterAggregate(BoundReference(0, LongType, true), Literal(1L), Literal(64L))
    val bytes = aggregate(bloom, 1L).asInstanceOf[Array[Byte]]
    new DataInputStream(new ByteArrayInputStream(bytes)).readInt()
  })("2" -> Nil, "1" -> Seq("version" -> "1"))

  private def doubles = BoundReference(0, DoubleType, nullable = true)

  private def timestamp(micros: Long) = Literal(micros, TimestampType)

  private def aggregate[T](function: TypedImperativeAggregate[T], values: Any*): Any =
    function.eval(values.foldLeft(function.createAggregationBuffer()) { (buffer, value) =>
      function.update(buffer, InternalRow(value))
    })

  private def collectSet(element: DataType, values: Any*): Seq[String] = {
    val set = aggregate(new CollectSet(BoundReference(0, element, nullable = true)), values: _*)
    set.asInstanceOf[ArrayData].toSeq[Any](element).map(_.toString)
  }

  private def evaluate(e: Expression, columns: Seq[Attribute], values: Double*): Any =
    BindReferences.bindReference(e, columns).eval(InternalRow(values: _*))
}
