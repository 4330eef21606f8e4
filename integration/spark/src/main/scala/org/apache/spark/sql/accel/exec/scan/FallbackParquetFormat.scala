package org.apache.spark.sql.accel.exec.scan

import java.io.DataOutput

import scala.jdk.CollectionConverters._

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.io.{Text, WritableUtils}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitionedFile}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

/**
 * Spark's Parquet reader, for the splits that the sidecar hands back. Every scan sets it up but few
 * use it, so it broadcasts a [[CompactConfiguration]], which is cheap to serialize.
 *
 * @param format the scan's own format, which defines the metadata columns
 */
private[exec] final class FallbackParquetFormat(format: FileFormat) extends ParquetFileFormat {
  override def fileConstantMetadataExtractors: Map[String, PartitionedFile => Any] =
    format.fileConstantMetadataExtractors

  override def buildReaderWithPartitionValues(
      session: SparkSession,
      dataSchema: StructType,
      partitionSchema: StructType,
      requiredSchema: StructType,
      filters: Seq[Filter],
      options: Map[String, String],
      hadoopConf: Configuration): PartitionedFile => Iterator[InternalRow] =
    new ParquetFileFormat().buildReaderWithPartitionValues(
      session,
      dataSchema,
      partitionSchema,
      requiredSchema,
      filters,
      options,
      new CompactConfiguration(hadoopConf))
}

/**
 * A Hadoop configuration that serializes quickly. Hadoop's `Configuration.write` also records where
 * each setting came from, and gzips each of those records separately. This class omits them.
 */
private[exec] final class CompactConfiguration(settings: Configuration)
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
