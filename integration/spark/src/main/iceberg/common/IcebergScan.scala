package org.apache.spark.sql.accel.table.iceberg

import java.util.{List => JavaList}

import scala.jdk.CollectionConverters._

import org.apache.hadoop.fs.Path
import org.apache.iceberg.{FileFormat, FileScanTask, ScanTask, ScanTaskGroup, Schema, Table}
import org.apache.iceberg.expressions.{Expression => IcebergExpression}
import org.apache.iceberg.hadoop.HadoopInputFile

import org.apache.spark.sql.accel.exec.fragment.RescuePlan
import org.apache.spark.sql.accel.exec.scan.{ScanDescription, ScanSource, StartedScan}
import org.apache.spark.sql.accel.search.IndexSite
import org.apache.spark.sql.accel.table.{FileListing, ListedColumn, ListedFile}
import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * The scan of an Iceberg table: for a query, for a copy-on-write change, or for a compaction.
 *
 * Iceberg plans the tasks, and Spark applies its runtime filters and groups the tasks for a
 * storage-partitioned join. The native scan reads the partitions that result.
 */
private final class IcebergScan(op: BatchScanExec) extends ScanSource {
  private val isOfFiles = Internals.isOneOf(
    op.scan,
    "SparkBatchQueryScan",
    "SparkCopyOnWriteScan",
    "SparkIncrementalAppendScan",
    "SparkStagedScan")

  private def groups: Seq[ScanTaskGroup[ScanTask]] =
    Internals.call[JavaList[ScanTaskGroup[ScanTask]]](op.scan, "taskGroups").asScala.toSeq

  private def schema = Internals.field[Schema](op.scan, "projection", "expectedSchema")

  private def table = Internals.field[Table](op.scan, "table")

  private lazy val columns = new ScanColumns(schema, op.output, table)

  def listing: FileListing = {
    val tasks = groups.flatMap(_.tasks.asScala)
    each(tasks)(check).left.foreach(why => throw new IllegalArgumentException(why))
    FileListing(
      schema.columns.asScala.toSeq.map(column =>
        ListedColumn(column.name, column.name, Some(column.fieldId))),
      tasks
        .map(_.asFileScanTask.file.location)
        .distinct
        .map(path => ListedFile.local(new Path(path), Map.empty))
    )
  }

  override def describe: Translated[ScanDescription] = for {
    _ <- refuseIf(!isOfFiles, s"Iceberg's ${op.scan.getClass.getSimpleName} is not supported")
    _ <- each(groups.view.flatMap(_.tasks.asScala))(check)
    _ <- refuseIf(
      op.ordering.exists(_.nonEmpty) ||
        !Internals.isOneOf(op.readerFactory, "SparkColumnarReaderFactory", "SparkRowReaderFactory"),
      "this Iceberg scan merges or orders the rows of its files"
    )
    _ <- TaskFiles.checkLinkage
    description <- columns.describe
  } yield description

  private def check(task: ScanTask): Translated[Unit] = task match {
    case scan: FileScanTask if !scan.isDataTask =>
      val file = scan.file
      if (file.format != FileFormat.PARQUET)
        Left(s"the table has files in the format ${file.format}")
      else refuseIf(file.keyMetadata != null, "encrypted Iceberg tables are not supported")
    case _ => Left("Iceberg's metadata tables are not supported")
  }

  override def start(): StartedScan =
    StartedScan(
      op.inputRDD,
      new IcebergSplits(op.readerFactory, columns.layout),
      RescuePlan.rows(op))

  /** Another kind of `FileIO` may have credentials that Hadoop's file systems lack. */
  override def indexSite: Option[IndexSite] =
    Some(table.io.newInputFile(table.location)).collect { case folder: HadoopInputFile =>
      IndexSite(
        Seq(folder.getFileSystem.makeQualified(folder.getPath)),
        schema.columns.asScala.toSeq.map(_.fieldId.toString),
        () => folder.getConf,
        IcebergScan.pathOf)
    }

  override def sizeInBytes: BigInt =
    if (isOfFiles)
      groups.flatMap(_.tasks.asScala).collect { case task: FileScanTask => task.length }.sum
    else 0

  override def isSelective: Boolean = isOfFiles && Internals
    .field[JavaList[IcebergExpression]](op.scan, "filters", "filterExpressions")
    .asScala
    .exists(_.op != IcebergExpression.Operation.NOT_NULL)

  /** Iceberg's other two metrics are counted by its readers. */
  override def driverMetrics: Map[String, SQLMetric] = op.customMetrics - "numSplits" - "numDeletes"
}

private object IcebergScan {
  private val pathOf: String => Path = new Path(_)
}
