package org.apache.spark.sql.accel.plan

import scala.collection.compat._

import org.apache.spark.sql.accel.exec.Partitions
import org.apache.spark.sql.accel.exec.scan.{InputFileFormat, ScanSource}
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  AttributeReference,
  Expression,
  FileSourceConstantMetadataStructField,
  Literal
}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.ExchangeQueryStageExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, BroadcastNestedLoopJoinExec}
import org.apache.spark.sql.types.LongType

/**
 * Makes `input_file_name()`, `input_file_block_start()` and `input_file_block_length()` work in a
 * native stage.
 *
 * These functions read a thread-local (`InputFileBlockHolder`) that Spark's scan sets as it opens
 * each file. The value would be wrong if a native node sat between the scan and the call. So over a
 * Parquet scan, the calls are replaced by metadata columns of the scan, which either engine can
 * read.
 */
private object InputFile {
  private val Calls = InputFileFormat.Calls.map(_._1)
  private val SetsInputFile = TreeNodeTag[Unit]("accel.setsInputFile")

  /** Why Spark runs a stage that [[resolve]] rejects. */
  val FallbackReason: String =
    "the stage calls input_file_name(), input_file_block_start() or input_file_block_length(), " +
      "and Accel supports those only above a shuffle, or above a file scan and its filters, " +
      "projections, generators and broadcast joins"

  /**
   * An equivalent stage that is safe to run natively, or None if Spark must run the whole stage.
   */
  def resolve(node: SparkPlan): Option[SparkPlan] =
    if (!node.exists(hasCall)) Some(node)
    else if (!hasCall(node)) {
      val children = node.children.flatMap(resolve)
      Option.when(children.size == node.children.size)(node.withNewChildren(children))
    } else {
      source(node) match {
        case scan @ (ScanSource(_) | _: BatchScanExec) =>
          val columns = Calls.map(column)
          val carrier = ScanSource.unapply(scan).flatMap(_.withInputFile(columns))
          // Without the columns, Spark runs this scan, and the node that has the call. The filters
          // and projections between them will stay on Spark too, since they are not worth an
          // adapter. So the call sees the file that the scan has set in InputFileBlockHolder.
          if (carrier.isEmpty && ScanSource.unapply(scan).exists(_.describe.isRight))
            scan.setTagValue(SetsInputFile, ())
          carrier.map(fromColumns(node, _, columns)).orElse(Some(node).filter(isNarrow))
        // No scan has set a file in these tasks.
        case _ if node.collectLeaves().forall(readsExchange) =>
          Some(node.transformAllExpressions {
            case call if Calls.contains(call) =>
              if (call.dataType == LongType) Literal(-1L) else Literal("")
          })
        case _ => None
      }
    }

  /** Why Spark must run `op`, if it is a scan whose files a call in Spark asks for. */
  def fallbackReason(op: SparkPlan): Option[String] = op.getTagValue(SetsInputFile).map { _ =>
    "input_file_name() or the like asks for this scan's files, which only Spark's reader can " +
      "tell it for this kind of table"
  }

  private def hasCall(node: SparkPlan): Boolean = node.expressions.exists(_.exists(Calls.contains))

  private def source(node: SparkPlan): SparkPlan = streamed(node).fold(node)(source)

  /** The child whose rows `node` handles one by one, before it fetches the next. */
  private def streamed(node: SparkPlan): Option[SparkPlan] = Some(node).collect {
    case _: ProjectExec | _: FilterExec | _: GenerateExec => node.children.head
    case join: BroadcastHashJoinExec => if (join.buildSide == BuildLeft) join.right else join.left
    case join: BroadcastNestedLoopJoinExec if Partitions.gatheredSide(join).isEmpty =>
      if (join.buildSide == BuildLeft) join.right else join.left
  }

  /** Whether there are only filters and projections from `node` down to its scan. */
  private def isNarrow(node: SparkPlan): Boolean = !node.exists {
    case _: ProjectExec | _: FilterExec => false
    case other => other.children.nonEmpty
  }

  private def readsExchange(leaf: SparkPlan): Boolean = leaf match {
    case _: ExchangeQueryStageExec | _: ReusedExchangeExec => true
    case _ => false
  }

  /**
   * Replaces `input_file_name()` and the two `input_file_block` functions in `top` by metadata
   * columns of the scan. It adds all three columns, used or not: Spark drops column names when it
   * compares plans for reuse, and would otherwise take a scan of the block's start for a scan of
   * its length.
   */
  private def fromColumns(top: SparkPlan, scan: SparkPlan, columns: Seq[Attribute]): SparkPlan = {
    def resolved(original: SparkPlan, changed: SparkPlan): SparkPlan = {
      changed.copyTagsFrom(original)
      changed.transformExpressions {
        case call if Calls.contains(call) => columns(Calls.indexOf(call))
      }
    }
    def carrying(node: SparkPlan): SparkPlan = resolved(
      node,
      node match {
        case _ if node.children.isEmpty => scan
        case ProjectExec(results, child) => ProjectExec(results ++ columns, carrying(child))
        case g: GenerateExec =>
          g.copy(requiredChildOutput = g.requiredChildOutput ++ columns, child = carrying(g.child))
        case _ =>
          node.mapChildren(child =>
            if (streamed(node).exists(_ eq child)) carrying(child) else child)
      }
    )
    top match {
      case ProjectExec(results, child) => resolved(top, ProjectExec(results, carrying(child)))
      case _ => resolved(top, ProjectExec(top.output, carrying(top)))
    }
  }

  private def column(call: Expression): Attribute = {
    val metadata = FileSourceConstantMetadataStructField.metadata(call.prettyName)
    AttributeReference(call.prettyName, call.dataType, nullable = false, metadata)()
  }
}
