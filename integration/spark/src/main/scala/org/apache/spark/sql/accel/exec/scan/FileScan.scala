package org.apache.spark.sql.accel.exec.scan

import scala.collection.compat._

import org.apache.hadoop.fs.Path

import org.apache.spark.sql.accel.exec.fragment.{Columns, RescuePlan}
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.{refuseIf, Scans, Translated}
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  AttributeReference,
  Expression,
  IsNotNull
}
import org.apache.spark.sql.execution.{FileSourceScanExec, ProjectExec, SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.datasources.{FileFormat, FilePartition}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.types.{LongType, StructType}
import org.apache.spark.util.SerializableConfiguration

/**
 * The source of a `FileSourceScanExec`. It outputs the columns that are stored in the files, then
 * the partition columns, and then the metadata columns.
 *
 * This class reads plain Parquet. A table format that extends Spark's Parquet format, as Delta does,
 * overrides the protected methods.
 */
private[accel] class FileScan(scan: FileSourceScanExec) extends ScanSource {
  private def session = scan.relation.sparkSession

  /** Compares the exact class, since a subclass adds behaviour that the engine would miss. */
  protected def checkFormat: Translated[Unit] = {
    val format = WrappedFormat.innermost(scan.relation.fileFormat)
    refuseIf(
      format.getClass != classOf[ParquetFileFormat],
      TableFormats.whyNot(format).getOrElse(Scans.unsupportedFormat(format)))
  }

  /** The columns to read, under the names and field ids that they have in the files. */
  protected def storedSchema: StructType = scan.requiredSchema

  protected def deletes: Option[FileDeletes] = None

  override def describe: Translated[ScanDescription] = for {
    _ <- checkFormat
    conf = session.sessionState.conf
    _ <- ParquetSettings.check(scan, conf)
    schema = StructType(storedSchema ++ scan.schema.drop(scan.requiredSchema.size))
    options <- ParquetSettings.describe(scan, schema, conf)
  } yield ScanDescription(schema, options, scan.output)

  override def start(): StartedScan = {
    val sc = session.sparkContext
    val reader = session.withActive(withRowIndex(withFormat(new FallbackParquetFormat(_))))
    val files = reader.inputRDD
    for ((name, metric) <- driverMetrics) metric.set(reader.driverMetrics(name).value)
    val execution = sc.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sc, execution, driverMetrics.values.toSeq)

    val allLocal =
      files.partitions.forall(_.asInstanceOf[FilePartition].files.forall(FileSplits.isLocal))
    val hadoopConf = Option.unless(allLocal && deletes.isEmpty) {
      val conf = session.sessionState.newHadoopConfWithOptions(scan.relation.options)
      sc.broadcast(new SerializableConfiguration(new CompactConfiguration(conf)))
    }
    val constants = scan.output.drop(scan.requiredSchema.size).map(_.dataType)
    val extractors = scan.relation.fileFormat.fileConstantMetadataExtractors
    val metadata = scan.fileConstantMetadataColumns.map(column => extractors(column.name))
    val splits = new FileSplits(files, Columns.of(reader), constants, metadata, deletes, hadoopConf)
    StartedScan(
      files,
      splits,
      session.withActive(ProjectExec(scan.output, RescuePlan.rows(reader))))
  }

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

  override def withInputFile(columns: Seq[Attribute]): Option[SparkPlan] =
    Option.when(checkFormat.isRight) {
      withFormat(new InputFileFormat(_)).copy(output = scan.output ++ columns)
    }

  private def withFormat(wrap: FileFormat => FileFormat): FileSourceScanExec =
    scan.copy(relation = scan.relation.copy(fileFormat = wrap(scan.relation.fileFormat))(session))

  /**
   * Adds the row index after the scan's stored columns, unless the scan already reads it. The
   * sidecar may hand a split to Spark's reader midway, and uses the index to skip the rows that it
   * has already read.
   */
  private def withRowIndex(reader: FileSourceScanExec): FileSourceScanExec = {
    val index = AttributeReference(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME, LongType)()
    val stored = reader.requiredSchema
    if (stored.fieldNames.contains(index.name)) reader
    else {
      reader.copy(
        output = reader.output.patch(stored.size, Seq(index), 0),
        requiredSchema = stored.add(index.name, LongType))
    }
  }
}
