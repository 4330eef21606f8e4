package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}

/**
 * Rounding, elementary functions, bit operations and random numbers.
 *
 * The engine gives the results of Java's `StrictMath`. For `sin`, `cos` and `tan` Spark calls
 * `Math`, which the HotSpot JVM implements differently on each kind of processor. The last bit may
 * differ from `StrictMath`, so those functions have no entry, and Spark evaluates them.
 */
private[functions] object MathFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[Round]("round"),
    plain[BRound]("bround"),
    plain[Ceil]("ceil"),
    plain[RoundCeil]("ceil"),
    plain[Floor]("floor"),
    plain[RoundFloor]("floor"),
    plain[Sqrt]("sqrt"),
    untilJava(25, plain[Cbrt]("cbrt")),
    plain[Rint]("rint"),
    plain[Signum]("sign"),
    plain[Exp]("exp"),
    plain[Expm1]("expm1"),
    plain[Log]("ln"),
    plain[Log2]("log2"),
    plain[Log10]("log10"),
    plain[Log1p]("log1p"),
    plain[Logarithm]("log"),
    plain[Pow]("pow"),
    plain[Hypot]("hypot"),
    plain[Asin]("asin"),
    plain[Acos]("acos"),
    plain[Atan]("atan"),
    plain[Atan2]("atan2"),
    untilJava(26, plain[Sinh]("sinh")),
    plain[Cosh]("cosh"),
    untilJava(24, plain[Tanh]("tanh")),
    plain[Asinh]("asinh").following(Behaviours.AsinhFormula),
    plain[Acosh]("acosh").following(Behaviours.AcoshFormula),
    plain[Atanh]("atanh"),
    plain[ToDegrees]("degrees"),
    plain[ToRadians]("radians"),
    plain[Factorial]("factorial"),
    plain[WidthBucket]("width_bucket"),
    plain[UnaryPositive]("positive"),
    plain[Bin]("bin"),
    plain[Conv]("conv"),
    plain[FormatNumber]("format_number"),
    plain[BitwiseAnd]("bitwise_and"),
    plain[BitwiseOr]("bitwise_or"),
    plain[BitwiseXor]("bitwise_xor"),
    plain[BitwiseNot]("bitwise_not"),
    plain[ShiftLeft]("shiftleft"),
    plain[ShiftRight]("shiftright"),
    plain[ShiftRightUnsigned]("shiftrightunsigned"),
    plain[BitwiseCount]("bit_count"),
    plain[BitwiseGet]("bit_get"),
    plain[NaNvl]("nanvl"),
    plain[AtLeastNNonNulls]("at_least_n_non_nulls")
      .when(
        _.children.drop(1).forall(_.children.isEmpty),
        "it tests computed values, which Spark may skip once it has counted enough"),
    plain[Rand]("rand").ignoring("hideSeed"),
    plain[Randn]("randn").ignoring("hideSeed"),
    plain[SparkPartitionID]("spark_partition_id"),
    plain[MonotonicallyIncreasingID]("monotonically_increasing_id")
  )

  /**
   * Translates a function only on Java versions before `release`. From that version on, HotSpot has
   * processor-specific code for the function, as it has for `sin`.
   */
  private def untilJava[T <: Expression](release: Int, entry: Entry[T]): Entry[T] =
    entry.when(
      _ => Runtime.version.feature < release,
      s"Spark runs on Java $release or later, where the result depends on the processor")
}
