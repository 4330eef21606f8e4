package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Where this release of Spark departs from 4.1, whose answers the engine gives. */
private[accel] object VersionDifferences {

  /** What keeps an operator or a call with Spark. */
  def of(node: TreeNode[_]): Option[String] = PartialFunction.condOpt(node) {
    // Attributes that 4.1 lacks.
    case e: Ceil if e.failOnError && e.child.dataType == DoubleType =>
      "ceil of a double in ANSI mode"
    case e: Floor if e.failOnError && e.child.dataType == DoubleType =>
      "floor of a double in ANSI mode"
    case e: CollectList if !e.ignoreNulls => "collect_list with RESPECT NULLS"
    case e: CollectSet if !e.ignoreNulls => "collect_set with RESPECT NULLS"
    case op: ShuffleExchangeExec if op.pipelined => "a pipelined shuffle"
    case op: FileSourceScanExec if op.markedForSingleTaskExecution => "single-task execution"
    case op: ExpandExec if op.useSingleTask => "single-task execution"

    // Zeros and NaNs are normalised.
    case e: Expression if comparesValues(e) && e.children.exists(hasFloats) =>
      s"${e.prettyName} of floats"

    // Characters beyond 16 bits, and NUL, count as any other.
    case e: RegExpReplace if !isSmall(e.pos, 1) => "regexp_replace from a position"
    case e: StringTranslate if !lacksNul(e.replaceExpr) => "translate into unknown characters"
    case _: RegExpInStr => "regexp_instr"
    case _: Mask => "mask"

    // Positions no longer wrap around.
    case e: Substring if e.dataType == BinaryType && !Seq(e.pos, e.len).forall(isSmall(_)) =>
      "substring of binary with unknown bounds"
    case e: Overlay if !Seq(e.pos, e.len).forall(isSmall(_)) => "overlay with unknown bounds"
    case e: Slice if !Seq(e.start, e.length).forall(isSmall(_)) => "slice with unknown bounds"
    case e: ArrayInsert if !isSmall(e.posExpr) => "array_insert at an unknown position"

    // Other results at the edges of their ranges.
    case e: SecondsToTimestamp if !e.child.dataType.isInstanceOf[IntegralType] =>
      "timestamp_seconds of a fraction"
    case _: Asinh => "asinh"
    case _: Acosh => "acosh"
    case e: PearsonCorrelation => e.prettyName
  }

  /** What keeps a whole stage with Spark. Fused with a union, operators see its inputs' numbers. */
  def ofStage(stage: SparkPlan): Option[String] = {
    def isNumbered(op: SparkPlan) =
      op.isInstanceOf[SampleExec] || !op.expressions.forall(_.deterministic)
    Option.when(stage.exists(op => isNumbered(op) && op.exists(_.isInstanceOf[UnionExec]))) {
      "a sample or a random value above a union"
    }
  }

  private def comparesValues(e: Expression): Boolean = e match {
    case _: ArraySetLike | _: ArraysOverlap | _: CollectSet => true
    case pivot: PivotFirst => hasFloats(pivot.pivotColumn)
    case _ => false
  }

  private def hasFloats(e: Expression): Boolean =
    e.dataType.existsRecursively(t => t == FloatType || t == DoubleType)

  private def isSmall(e: Expression, most: Int = 1 << 29): Boolean = e match {
    case IntegerLiteral(n) => -most <= n && n <= most
    case _ => false
  }

  private def lacksNul(e: Expression): Boolean = e match {
    case Literal(text: UTF8String, _) => !text.getBytes.contains(0: Byte)
    case _ => false
  }
}
