package org.apache.spark.sql.accel.translate

import scala.collection.compat._

import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.execution.{SampleExec, SparkPlan, UnionExec}

/** Knows how Spark's `UnionExec` arranges and numbers the partitions of its inputs. */
private[accel] object Unions {
  private val Codegen = "spark.sql.codegen.wholeStage.union.enabled"

  /** Whether the union's partitions are those of its first input, then its second, and so on. */
  def concatenates(union: SparkPlan): Boolean =
    union.outputPartitioning.isInstanceOf[UnknownPartitioning]

  /**
   * Refuses a union unless it concatenates its inputs, or merges their partitions one by one, as it
   * does since Spark 4.1 if they are hashed alike.
   */
  private[translate] def check(union: UnionExec): Translated[Unit] = {
    def merges(partitioning: Partitioning): Boolean = partitioning match {
      case _: HashPartitioning | SinglePartition => true
      case PartitioningCollection(all) => all.forall(merges)
      case other => other.getClass.getSimpleName == "CoalescedHashPartitioning"
    }
    refuseIf(
      !concatenates(union) && !merges(union.outputPartitioning),
      "a union that keeps a partitioning other than by hash is not supported")
  }

  /**
   * Whether plain Spark may generate one piece of code for `op`, a union, and the operators on both
   * sides of it. Spark 4.2 can, and Spark 4.3 does by default.
   */
  def mayBeGenerated(op: SparkPlan): Boolean =
    op.isInstanceOf[UnionExec] && op.conf.wholeStageEnabled && SparkSettings.isTrue(
      op.conf,
      Codegen)

  /**
   * Why Spark must run a whole stage. In such generated code, the operators above the union see the
   * partition number of the union's input, which changes the seed of a sample.
   */
  def stageFallbackReason(stage: SparkPlan): Option[String] = {
    def usesPartitionNumber(op: SparkPlan) =
      op.isInstanceOf[SampleExec] || !op.expressions.forall(_.deterministic)
    Option.when(stage.exists(op => usesPartitionNumber(op) && op.exists(mayBeGenerated))) {
      s"a sample or a random value above a union is not supported while $Codegen is true"
    }
  }
}
