package org.apache.spark.sql.accel.table.iceberg

import org.apache.iceberg.IcebergBuild

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.table.{FileListing, TableFormat, TableWrite, TableWriteExec}
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.accel.translate.known.{KnownClass, KnownOperators}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, V2WriteCommand}
import org.apache.spark.sql.execution.{PlanLater, SparkPlan}
import org.apache.spark.sql.execution.datasources.v2._

/** Apache Iceberg, whose scans, writes and row-level changes go through Spark's DataSource V2. */
private[table] object IcebergFormat extends TableFormat {
  override def name: String = "Iceberg"
  override def release: String = IcebergBuild.version()
  override def knownReleases: Seq[String] = Seq("1.10", "1.11", "1.12")

  override def source(op: SparkPlan): Option[ScanSource] = Some(op).collect {
    case scan: BatchScanExec if Internals.isFromIceberg(scan.scan) => new IcebergScan(scan)
  }

  override def listFiles(scan: SparkPlan): Option[FileListing] =
    source(scan).collect { case files: IcebergScan => files.listing }

  /**
   * Splits Spark's write into a [[TableWrite]] and a commit. The commit also takes the counts of a
   * native MERGE.
   */
  override def planWrite(plan: LogicalPlan, session: SparkSession): Option[SparkPlan] = plan match {
    case command: V2WriteCommand =>
      new DataSourceV2Strategy(session).apply(command).collectFirst {
        case write: V2ExistingTableWriteExec if Internals.isFromIceberg(write.write) =>
          val rows = PlanLater(TableWrite(new IcebergSink(write), command.query))
          IcebergCommitExec(
            rows,
            write.refreshCache,
            write.write,
            write.nodeName,
            Merges.claim(command.query))
      }
    case _ => None
  }

  override def operators: Seq[KnownClass] = Seq(
    KnownOperators.of[BatchScanExec](
      "output scan runtimeFilters ordering table spjParams",
      """redaction.string.regex sources.v2.bucketing.enabled
      sources.v2.bucketing.partiallyClusteredDistribution.enabled
      sources.v2.bucketing.pushPartValues.enabled"""
    ),
    KnownOperators.of[MergeRowsExec](
      """isSourceRowPresent isTargetRowPresent matchedInstructions notMatchedInstructions
      notMatchedBySourceInstructions checkCardinality output child""",
      "caseSensitive"
    )
  )

  override def expand(op: SparkPlan): Option[SparkPlan] = op match {
    case merge: MergeRowsExec => Merges.expand(merge)
    case _ => None
  }

  override def call(e: Expression): Option[Call] = Transforms.call(e)

  override def owns(op: SparkPlan): Boolean = op match {
    case TableWriteExec(sink: IcebergSink, _) => sink.onlyDeletes
    // Iceberg computes a Z-order with UDFs of its own, into a column of this name.
    case _ => op.output.exists(_.name == "ICEZVALUE")
  }
}
