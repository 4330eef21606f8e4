package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * The operators and calls for which Spark 4.3 has a different answer from Spark 4.1, whose answers
 * the engine gives. Each example gives the result on Spark 4.1.2 and then on 4.3.0.
 */
private[accel] object VersionDifferences {

  /** Describes an operator or a call that must stay on Spark, for the start of its reason. */
  def of(node: TreeNode[_]): Option[String] = PartialFunction.condOpt(node) {
    // Spark 4.3 checks ceil and floor for overflow in ANSI mode. ceil(1e30D) was
    // 9223372036854775807, and is an ARITHMETIC_OVERFLOW error.
    case e: Ceil if e.failOnError && e.child.dataType == DoubleType =>
      "ceil of a double in ANSI mode"
    case e: Floor if e.failOnError && e.child.dataType == DoubleType =>
      "floor of a double in ANSI mode"

    // Spark 4.2 added RESPECT NULLS to collect_list and collect_set, which always skipped nulls.
    // With it, collect_list of 1 and NULL is [1, NULL].
    case e: CollectList if !e.ignoreNulls => "collect_list with RESPECT NULLS"
    case e: CollectSet if !e.ignoreNulls => "collect_set with RESPECT NULLS"

    // These are ways to schedule tasks that Spark 4.1 lacks, and that Accel does not implement.
    case op: ShuffleExchangeExec if op.pipelined => "a pipelined shuffle"
    case op: FileSourceScanExec if op.markedForSingleTaskExecution => "single-task execution"
    case op: ExpandExec if op.useSingleTask => "single-task execution"

    // Spark 4.2 treats 0.0 and -0.0 as one value, and all NaNs as one, in the set functions of
    // arrays and in collect_set. array_distinct(array(0.0, -0.0)) was [0.0, -0.0], and is [0.0].
    // collect_set of two NaNs was [NaN, NaN], and is [NaN].
    case e: Expression if comparesValues(e) && e.children.exists(hasFloats) =>
      val name = if (e.isInstanceOf[PivotFirst]) "PIVOT" else e.prettyName
      s"$name of floating-point values"

    // Spark 4.3 counts a character above U+FFFF as one character, where it counted two UTF-16
    // units. With E for an emoji: regexp_replace('Eaa', 'a', 'b', 3) was 'Ebb', and is 'Eab'.
    // regexp_instr('Ea', 'a') was 3, and is 2. mask('E', 'X', 'x', 'n', '*') was '**', and is '*'.
    case e: RegExpReplace if !isSmall(e.pos, 1) => "regexp_replace with a start position"
    case _: RegExpInStr => "regexp_instr"
    case _: Mask => "mask"

    // Spark 4.3 lets translate produce the NUL character, which stood for "delete".
    // translate('abc', 'b', chr(0)) was 'ac', and is 'a', NUL, 'c'.
    case e: StringTranslate if !lacksNul(e.replaceExpr) =>
      "translate with replacement characters that may include NUL"

    // In Spark 4.1, a position plus a length could overflow 32 bits and wrap around. In Spark 4.3
    // it cannot, so these calls are native only if their positions are small constants.
    // substring(X'010203', -2147483647, -2147483645) was X'01020300000000', and is empty.
    case e: Substring if e.dataType == BinaryType && !Seq(e.pos, e.len).forall(isSmall(_)) =>
      "substring of BINARY with a position or length that is not a constant from -2^29 to 2^29"
    // overlay('abc', 'x', 2, 2147483647) was 'axabc', and is 'ax'.
    case e: Overlay if !Seq(e.pos, e.len).forall(isSmall(_)) =>
      "overlay with a position or length that is not a constant from -2^29 to 2^29"
    // Inside a lambda, slice(array(1, 2, 3), 2, 2147483647) was [], and is [2, 3].
    case e: Slice if !Seq(e.start, e.length).forall(isSmall(_)) =>
      "slice with a start or length that is not a constant from -2^29 to 2^29"
    // array_insert(array(1), -2147483648, 2) crashed the JVM. From Spark 4.2 on it is a
    // COLLECTION_SIZE_LIMIT_EXCEEDED error.
    case e: ArrayInsert if !isSmall(e.posExpr) =>
      "array_insert with a position that is not a constant from -2^29 to 2^29"

    // Spark 4.3 changed the error for an overflow. timestamp_seconds(1e20BD) threw a plain
    // java.lang.ArithmeticException, and is a DATETIME_OVERFLOW error.
    case e: SecondsToTimestamp if !e.child.dataType.isInstanceOf[IntegralType] =>
      "timestamp_seconds of a decimal or floating-point value"

    // Spark 4.2 computes asinh and acosh by more precise formulas. asinh(-1e10) was -Infinity, and
    // is -23.7189981105004.
    case _: Asinh => "asinh"
    case _: Acosh => "acosh"

    // In Spark 4.3, corr of a constant column, such as the pairs (1, 1) and (1, 2), is NULL. It was
    // a DIVIDE_BY_ZERO error in ANSI mode. regr_r2 extends the same class.
    case e: PearsonCorrelation => e.prettyName
  }

  /**
   * Describes what keeps a whole stage on Spark. Spark 4.3 can generate one piece of code for a
   * union and the operators above it. Those operators then see the partition number of the union's
   * input, and not that of the union, which changes the seed of `rand` and of a sample.
   */
  def ofStage(stage: SparkPlan): Option[String] = {
    def usesPartitionNumber(op: SparkPlan) =
      op.isInstanceOf[SampleExec] || !op.expressions.forall(_.deterministic)
    def isAboveUnion(op: SparkPlan) = op.exists(_.isInstanceOf[UnionExec])
    Option.when(stage.exists(op => usesPartitionNumber(op) && isAboveUnion(op))) {
      "a sample or a random value above a union"
    }
  }

  private def comparesValues(e: Expression): Boolean = e match {
    case _: ArraySetLike | _: ArraysOverlap | _: CollectSet | _: Mode => true
    case pivot: PivotFirst => hasFloats(pivot.pivotColumn)
    case _ => false
  }

  private def hasFloats(e: Expression): Boolean =
    e.dataType.existsRecursively(t => t == FloatType || t == DoubleType)

  /** Whether `e` is an integer literal so small that a sum of two such cannot overflow. */
  private def isSmall(e: Expression, most: Int = 1 << 29): Boolean = e match {
    case IntegerLiteral(n) => -most <= n && n <= most
    case _ => false
  }

  private def lacksNul(e: Expression): Boolean = e match {
    case Literal(text: UTF8String, _) => !text.getBytes.contains(0: Byte)
    case _ => false
  }
}
