package org.apache.spark.sql.accel.exec.scan

import java.util.Locale

import scala.collection.compat._

import org.apache.spark.sql.accel.search.IndexSite
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.{refuseIf, Scans, Translated}
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.FilePartition
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.types.{LongType, StructType}

/**
 * The source of a `FileSourceScanExec` of plain Parquet. A table format that extends Spark's Parquet
 * format, as Delta does, overrides the protected methods.
 */
private[accel] class FileScan(scan: FileSourceScanExec) extends RelationScan(scan) {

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

  override def shareRead: Double =
    scan.requiredSchema.defaultSize.toDouble / scan.relation.dataSchema.defaultSize.max(1)

  override def start(): StartedScan = {
    val reader = session.withActive(withRowIndex(withFormat(new FallbackParquetFormat(_))))
    val files = list(reader)
    val allLocal =
      files.rdd.partitions.forall(_.asInstanceOf[FilePartition].files.forall(FileSplits.isLocal))
    val hadoopConf = Option.unless(allLocal && deletes.isEmpty)(broadcastHadoopConf())
    started(reader, new FileSplits(files, deletes, hadoopConf))
  }

  /** A query may name some of a table's files, or some of its partitions. */
  override def indexSite: Option[IndexSite] = {
    val roots = scan.relation.location.rootPaths
    val named =
      roots.headOption.flatMap(root => Option(if (roots.size > 1) root.getParent else root))
    named.map { folder =>
      val table = Iterator.iterate(folder)(_.getParent).find(!_.getName.contains('='))
      IndexSite(
        (folder +: table.toSeq).distinct,
        storedSchema.map(_.name.toLowerCase(Locale.ROOT)),
        () => session.sessionState.newHadoopConfWithOptions(scan.relation.options),
        FileSplits.pathOf
      )
    }
  }

  override def withInputFile(columns: Seq[Attribute]): Option[SparkPlan] =
    Option.when(checkFormat.isRight) {
      withFormat(new InputFileFormat(_)).copy(output = scan.output ++ columns)
    }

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
