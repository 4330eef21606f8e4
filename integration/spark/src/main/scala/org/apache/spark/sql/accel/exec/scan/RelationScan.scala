package org.apache.spark.sql.accel.exec.scan

import org.apache.hadoop.fs.Path

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.fragment.{Columns, RescuePlan}
import org.apache.spark.sql.accel.runtime.Packed
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, IsNotNull}
import org.apache.spark.sql.execution.{FileSourceScanExec, ProjectExec, SQLExecution}
import org.apache.spark.sql.execution.datasources.FileFormat
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.util.SerializableConfiguration

/**
 * The source of a `FileSourceScanExec`, in any format. It outputs the columns that are stored in
 * the files, then the partition columns, and then the metadata columns.
 */
private[accel] abstract class RelationScan(scan: FileSourceScanExec) extends ScanSource {
  protected def session: SparkSession = scan.relation.sparkSession

  override def sizeInBytes: BigInt = scan.relation.sizeInBytes
  override def dataFilters: Seq[Expression] = scan.dataFilters
  override def isSelective: Boolean = scan.partitionFilters.exists(!_.isInstanceOf[IsNotNull])
  override def driverMetrics: Map[String, SQLMetric] = scan.driverMetrics

  override def maySkipFiles: Boolean = {
    val options = new FileSourceOptions(scan.relation.options)
    options.ignoreCorruptFiles || options.ignoreMissingFiles
  }

  override def folder: Option[Path] =
    scan.relation.location.rootPaths.headOption.filter(_ => scan.tableIdentifier.isEmpty)

  protected def withFormat(wrap: FileFormat => FileFormat): FileSourceScanExec =
    scan.copy(relation = scan.relation.copy(fileFormat = wrap(scan.relation.fileFormat))(session))

  protected def broadcastHadoopConf(): Broadcast[SerializableConfiguration] = {
    val conf = session.sessionState.newHadoopConfWithOptions(scan.relation.options)
    session.sparkContext.broadcast(new SerializableConfiguration(new CompactConfiguration(conf)))
  }

  /** Lists the files of `reader`, a copy of the scan that reads the splits which are handed back. */
  protected def list(reader: FileSourceScanExec): ListedFiles = {
    val (sc, files) = (session.sparkContext, reader.inputRDD)
    for ((name, metric) <- driverMetrics) metric.set(reader.driverMetrics(name).value)
    val execution = sc.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sc, execution, driverMetrics.values.toSeq)
    val constants = scan.output.drop(scan.requiredSchema.size).map(_.dataType)
    val extractors = scan.relation.fileFormat.fileConstantMetadataExtractors
    val metadata = scan.fileConstantMetadataColumns.map(column => extractors(column.name))
    ListedFiles(new Packed(files), Columns.of(reader), constants, metadata)
  }

  protected def started(reader: FileSourceScanExec, splits: FileSplits): StartedScan = {
    val onSpark = session.withActive(ProjectExec(scan.output, RescuePlan.rows(reader)))
    StartedScan(new PartitionsRDD(reader.inputRDD), splits, onSpark)
  }
}
