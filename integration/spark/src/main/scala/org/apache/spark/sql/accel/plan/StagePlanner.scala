package org.apache.spark.sql.accel.plan

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.{PlanRequest, Settings, Verdict}
import io.substrait.proto.Rel

import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.exec.{
  AccelExec,
  CacheScan,
  NativeBroadcast,
  NativeShuffle,
  Partitions
}
import org.apache.spark.sql.accel.shim.{Linkage, Part}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.accel.translate.{Operators, PlanWriter, Rels, Translated}
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.execution.{CollectLimitExec, SparkPlan, TakeOrderedAndProjectExec}
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}

/**
 * Translates one stage to Substrait, asks the sidecar which of its nodes run natively, and replaces
 * those nodes. Every other node is tagged with the reason why Spark runs it.
 *
 * @param isDryRun whether the result is only for display. An earlier stage that Spark ran then
 *   counts as native if it would have been native.
 */
private final class StagePlanner(settings: Settings, disabled: DisabledNames, isDryRun: Boolean) {

  /** An operator and its Substrait relation. `refusal` says why it could not be translated. */
  private final class Node(
      val id: Int,
      val op: SparkPlan,
      val children: Seq[Node],
      val rel: Rel,
      val refusal: Option[String]) {
    def hasCandidate: Boolean =
      refusal.isEmpty && !isExchanged(op) || children.exists(_.hasCandidate)
  }

  def applyTo(stage: SparkPlan): SparkPlan = {
    val writer = new PlanWriter(executing = false)
    val root = describe(writer, stage)
    val verdicts = if (root.hasCandidate) {
      val request = PlanRequest.newBuilder().setSettings(settings)
      val response = Sidecar.plan(request.setPlan(writer.finish(root.rel).toByteString).build())
      response.getVerdictsList.asScala.map(verdict => verdict.getNode -> verdict).toMap
    } else Map.empty[Int, Verdict]
    replace(root, verdicts)
  }

  private def describe(writer: PlanWriter, op: SparkPlan): Node = {
    val children = if (Fallbacks.isStageOutput(op)) Nil else op.children.map(describe(writer, _))
    val inputs = children.map(_.rel)
    val translated = Guard.linked(translate(writer, op, inputs))
    val rel = translated.left.map { reason =>
      // A broadcast that Spark made is a hash table, not rows, so no adapter can read it.
      val broadcast = Fallbacks.isStageOutput(op) && isBroadcast(op)
      val types = Option.unless(broadcast)(op.output.map(_.dataType))
      Rels.opaque(reason, types, op, inputs)
    }
    val id = writer.newNodeId()
    new Node(id, op, children, Rels.node(id, rel.merge), translated.left.toOption)
  }

  /** Whether `op` is the output of an earlier shuffle or broadcast. */
  private def isExchanged(op: SparkPlan) =
    Fallbacks.isStageOutput(op) && CacheScan.unapply(op).isEmpty

  private def isRoundRobin(partitioning: Partitioning) =
    partitioning.isInstanceOf[RoundRobinPartitioning] && partitioning.numPartitions > 1

  private def isBroadcast(op: SparkPlan) = op.outputPartitioning.isInstanceOf[BroadcastPartitioning]

  private def translate(writer: PlanWriter, op: SparkPlan, inputs: Seq[Rel]): Translated[Rel] =
    op match {
      case NativeShuffle(_) => Rels.shuffleInput(op.schema)
      case rows: PlannedRows if rows.native.isDefined => Rels.shuffleInput(op.schema)
      case NativeBroadcast(_) => Rels.broadcastInput(op.schema)
      case CacheScan(scan) if scan ne op => translate(writer, scan, Nil)
      case _ if Fallbacks.isStageOutput(op) =>
        if (isDryRun && Explanations.wouldBeNative(op)) {
          if (isBroadcast(op)) Rels.broadcastInput(op.schema) else Rels.shuffleInput(op.schema)
        } else
          Left(
            "its input is a shuffle or a broadcast in Spark's own format, which Accel cannot read")
      case shuffle: ShuffleExchangeExec if isRoundRobin(shuffle.outputPartitioning) =>
        val sort = Partitions.sortBeforeRoundRobin(shuffle.child)
        fallbackReason(op)
          .toLeft(inputs.head)
          .flatMap(rows => sort.map(Operators.translate(writer, _, inputs)).getOrElse(Right(rows)))
          .flatMap(rows => Operators.translate(writer, op, Seq(rows)))
      case _ => fallbackReason(op).toLeft(()).flatMap(_ => Operators.translate(writer, op, inputs))
    }

  private def fallbackReason(op: SparkPlan): Option[String] =
    disabled
      .reason(op)
      .orElse(ObservedOrder.fallbackReason(op))
      .orElse(InputFile.fallbackReason(op))
      .orElse(Observers.fallbackReason(op))
      .orElse(missingShuffleReason(op))
      .orElse(unlinkedReason(op))

  /** Why `op` could be planned but not run on this build of Spark. */
  private def unlinkedReason(op: SparkPlan): Option[String] = op match {
    case ScanSource(_) => Linkage.whyNot(Part.Scans)
    case CacheScan(_) => Linkage.whyNot(Part.Caches)
    case _: BroadcastExchangeExec => Linkage.whyNot(Part.Broadcasts)
    case _: WriteFilesExec | _: TableWriteExec => Linkage.whyNot(Part.Writes)
    case _ => None
  }

  /** Why this application cannot have native shuffles, if it cannot. */
  private def shuffleFallbackReason: Option[String] = Linkage.whyNot(Part.Shuffles)

  /**
   * Why Spark must run `op` because its native form needs a shuffle that is not possible. Besides
   * an exchange, a top-k, a final limit and some nested-loop joins shuffle their input to one task.
   */
  private def missingShuffleReason(op: SparkPlan): Option[String] = op match {
    case _: ShuffleExchangeExec | _: TakeOrderedAndProjectExec | _: CollectLimitExec =>
      shuffleFallbackReason
    case _ =>
      Partitions.gatheredSide(op).filter(_.outputPartitioning != SinglePartition).flatMap { side =>
        if (side.logicalLink.exists(_.stats.sizeInBytes <= StagePlanner.MaxGatheredBytes))
          shuffleFallbackReason
        else {
          Some(
            "this nested-loop join must find the broadcast rows that have no match, " +
              "which Accel does in a single task, and the other side is too large for one task")
        }
      }
  }

  private def replace(node: Node, verdicts: Map[Int, Verdict]): SparkPlan =
    if (isExchanged(node.op))
      node.refusal.fold(node.op)(Fallbacks.markFallback(node.op, _))
    else {
      val op = node.op.withNewChildren(node.children.map(replace(_, verdicts)))
      node.refusal.toLeft(verdicts(node.id)) match {
        case Right(verdict) if verdict.getNative =>
          val native = AccelExec(op)
          native.copyTagsFrom(op)
          native.setTagValue(AccelExec.DisabledFunctions, disabled.functions)
          native.setTagValue(AccelExec.DisabledRewrites, disabled.rewrites.ofEngine)
          Fallbacks.markNative(native, verdict.getHostCallsList.asScala.toSeq)
        case Right(verdict) => Fallbacks.markFallback(op, verdict.getReason, verdict.getSupported)
        case Left(refusal) => Fallbacks.markFallback(op, refusal)
      }
    }
}

private object StagePlanner {

  /**
   * The most input that a native nested-loop join may bring into a single task. Spark would read
   * this much in only one or two tasks, so little parallelism is lost.
   */
  private val MaxGatheredBytes = 8L << 20
}
