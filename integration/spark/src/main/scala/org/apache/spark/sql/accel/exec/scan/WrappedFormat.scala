package org.apache.spark.sql.accel.exec.scan

import java.io.DataOutput

import scala.jdk.CollectionConverters._

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.hadoop.io.{Text, WritableUtils}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitionedFile}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

/** A format that reads files as `inner` does, which is Spark's or a table format's. */
private[accel] trait WrappedFormat extends FileFormat {
  def inner: FileFormat

  protected def forReader(conf: Configuration): Configuration = conf

  override def fileConstantMetadataExtractors: Map[String, PartitionedFile => Any] =
    inner.fileConstantMetadataExtractors

  override def isSplitable(
      session: SparkSession,
      options: Map[String, String],
      path: Path): Boolean =
    inner.isSplitable(session, options, path)

  override def buildReaderWithPartitionValues(
      session: SparkSession,
      dataSchema: StructType,
      partitionSchema: StructType,
      requiredSchema: StructType,
      filters: Seq[Filter],
      options: Map[String, String],
      hadoopConf: Configuration): PartitionedFile => Iterator[InternalRow] =
    inner.buildReaderWithPartitionValues(
      session,
      dataSchema,
      partitionSchema,
      requiredSchema,
      filters,
      options,
      forReader(hadoopConf))

  override def equals(other: Any): Boolean = other match {
    case format: WrappedFormat => format.getClass == getClass && format.inner == inner
    case _ => false
  }

  override def hashCode(): Int = inner.hashCode()
}

private[accel] object WrappedFormat {
  def innermost(format: FileFormat): FileFormat = format match {
    case wrapped: WrappedFormat => innermost(wrapped.inner)
    case _ => format
  }
}

/**
 * The reader of the splits that the sidecar hands back. Every scan sets it up but few use it, so it
 * broadcasts a [[CompactConfiguration]], which is cheap to serialize.
 */
private final class FallbackParquetFormat(val inner: FileFormat)
    extends ParquetFileFormat
    with WrappedFormat {
  override protected def forReader(conf: Configuration): Configuration =
    new CompactConfiguration(conf)
}

/**
 * Adds three metadata columns, which hold the results of `input_file_name()`,
 * `input_file_block_start()` and `input_file_block_length()`. The planner replaces calls of those
 * functions with these columns, so that a native scan can supply them.
 */
private[accel] trait InputFileColumns extends WrappedFormat {
  override def fileConstantMetadataExtractors: Map[String, PartitionedFile => Any] =
    super.fileConstantMetadataExtractors ++
      InputFileFormat.Calls.map { case (call, value) => call.prettyName -> value }
}

/** Parquet with [[InputFileColumns]]. */
private[accel] final class InputFileFormat(val inner: FileFormat)
    extends ParquetFileFormat
    with InputFileColumns

private[accel] object InputFileFormat {

  /** Each of the three functions, with the value that it has for the rows of a file split. */
  val Calls: Seq[(Expression, PartitionedFile => Any)] = Seq(
    (InputFileName(), _.urlEncodedPath),
    (InputFileBlockStart(), _.start),
    (InputFileBlockLength(), _.length))
}

/**
 * A Hadoop configuration that serializes quickly. Hadoop's `Configuration.write` also records where
 * each setting came from, and gzips each of those records separately. This class omits them.
 */
private[accel] final class CompactConfiguration(settings: Configuration)
    extends Configuration(settings) {
  override def write(out: DataOutput): Unit = {
    WritableUtils.writeVInt(out, getProps.size)
    for ((key, value) <- getProps.asScala) {
      Text.writeString(out, key)
      Text.writeString(out, value)
      WritableUtils.writeCompressedStringArray(out, null)
    }
  }
}
