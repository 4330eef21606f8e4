package org.apache.spark.sql.accel.exec.scan.text

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.mapreduce.Job

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.scan._
import org.apache.spark.sql.accel.shim.{Linkage, Part, SparkSettings}
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.accel.translate.known.KnownSettings
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.sources.{DataSourceRegister, Filter}
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/** The source of a `FileSourceScanExec` of CSV, JSON lines or plain text. */
private[accel] final class TextFileScan private (scan: FileSourceScanExec, format: TextFormat)
    extends RelationScan(scan) {

  override def describe: Translated[ScanDescription] = for {
    _ <- Linkage.whyNot(Part.TextScans).toLeft(())
    conf = session.sessionState.conf
    _ <- KnownSettings.ofText.check(conf)
    _ <- refuseIf(
      SparkSettings.isTrue(conf, "spark.sql.files.archive.reader.enabled"),
      "text files inside archives are not supported")
    text <- Try(format.describe).getOrElse(Left("an option is not valid"))
  } yield {
    text.setConstantColumns(scan.output.size - scan.requiredSchema.size)
    val schema = StructType(scan.requiredSchema ++ scan.schema.drop(scan.requiredSchema.size))
    ScanDescription(schema, text.build(), scan.output)
  }

  override def start(): StartedScan = {
    val hadoopConf = broadcastHadoopConf()
    val resumable = new ResumableFormat(scan.relation.fileFormat, format, hadoopConf)
    val reader = session.withActive(withFormat(_ => resumable))
    val files = list(reader)
    started(reader, new TextSplits(files, resumable.records, maySkipFiles, hadoopConf))
  }

  override def withInputFile(columns: Seq[Attribute]): Option[SparkPlan] = {
    val format = withFormat(new WrappedTextFormat(_) with InputFileColumns)
    Some(format.copy(output = scan.output ++ columns))
  }
}

private[accel] object TextFileScan {
  def of(scan: FileSourceScanExec): Option[ScanSource] =
    TextFormat.of(scan).map(new TextFileScan(scan, _))
}

/** A text format that reads files as `inner` does. */
private class WrappedTextFormat(val inner: FileFormat)
    extends WrappedFormat
    with DataSourceRegister {
  override def shortName(): String = inner.asInstanceOf[DataSourceRegister].shortName()
  override def toString: String = inner.toString

  override def inferSchema(
      session: SparkSession,
      options: Map[String, String],
      files: Seq[FileStatus]): Option[StructType] = inner.inferSchema(session, options, files)

  override def prepareWrite(
      session: SparkSession,
      job: Job,
      options: Map[String, String],
      schema: StructType): OutputWriterFactory = inner.prepareWrite(session, job, options, schema)
}

/**
 * The reader of the splits that the sidecar hands back. It reads a whole split with Spark's own
 * format, and the rest of one that `TextSplits` has marked with `Records.rest`. Either way Spark's
 * `FileScanRDD` calls it, and so reports or ignores a failure as usual.
 */
private final class ResumableFormat(
    wrapped: FileFormat,
    format: TextFormat,
    hadoopConf: Broadcast[SerializableConfiguration])
    extends WrappedTextFormat(wrapped) {

  /** It is set when Spark builds the reader, since only then are the pushed filters known. */
  var records: Records = _

  override def buildReaderWithPartitionValues(
      session: SparkSession,
      dataSchema: StructType,
      partitionSchema: StructType,
      requiredSchema: StructType,
      filters: Seq[Filter],
      options: Map[String, String],
      conf: Configuration): PartitionedFile => Iterator[InternalRow] = {
    val whole = super.buildReaderWithPartitionValues(
      session,
      dataSchema,
      partitionSchema,
      requiredSchema,
      filters,
      options,
      new CompactConfiguration(conf))
    records = format.records(filters)
    TextSplits.reader(whole, records, StructType(requiredSchema ++ partitionSchema), hadoopConf)
  }
}
