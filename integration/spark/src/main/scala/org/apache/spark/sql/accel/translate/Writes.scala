package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.ParquetWrite
import io.substrait.proto.Rel
import org.apache.hadoop.conf.Configuration
import org.apache.parquet.column.ParquetProperties
import org.apache.parquet.hadoop.ParquetOutputFormat._

import org.apache.spark.SPARK_VERSION_SHORT
import org.apache.spark.sql.SPARK_VERSION_METADATA_KEY
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.datasources.{WriteFilesExec, WriteJobDescription}
import org.apache.spark.sql.execution.datasources.parquet._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Translates Parquet writes to the relation that `proto/accel/v1/write.proto` defines. */
private[accel] object Writes {
  private val BlockRowCountLimit = "parquet.block.row.count.limit"

  /**
   * The options of parquet-mr that the native writer implements, or that do not affect data files.
   * Any other `parquet.*` option leaves the write to Spark, unless it is only for reading.
   */
  private val Known = Set(
    COMPRESSION,
    BLOCK_SIZE,
    BlockRowCountLimit,
    PAGE_SIZE,
    PAGE_ROW_COUNT_LIMIT,
    ENABLE_DICTIONARY,
    DICTIONARY_PAGE_SIZE,
    JOB_SUMMARY_LEVEL,
    "parquet.enable.summary-metadata",
    "parquet.hadoop.vectored.io.enabled"
  )
  private val ForReading = Seq("parquet.read.", "parquet.filter.")

  /** Settings for which the native writer implements only one value, each with that value. */
  private val Fixed = Seq(
    SQLConf.PARQUET_WRITE_LEGACY_FORMAT -> "false",
    SQLConf.PARQUET_REBASE_MODE_IN_WRITE -> "CORRECTED",
    SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE -> "CORRECTED"
  )

  /**
   * Translates a write during planning, so that the sidecar can say whether it supports it. The
   * write job does not exist yet, so this relation is never run: see `ofJob`.
   */
  def planned(op: WriteFilesExec, input: Rel): Translated[Rel] = {
    lazy val conf = op.session.sessionState.newHadoopConfWithOptions(op.options)
    def unmatched = Fixed.collectFirst {
      case (entry, value)
          if !Seq(op.conf.getConf(entry).toString, conf.get(entry.key, value))
            .forall(value.equalsIgnoreCase) =>
        s"the native Parquet writer supports only ${entry.key}=$value"
    }
    def unknown = conf.asScala
      .map(_.getKey)
      .filter(key => key.startsWith("parquet.") && !Known(key))
      .find(key => !ForReading.exists(key.startsWith))
      .map(key => s"the native Parquet writer does not support the option $key")
    val unsorted = op.conf.maxConcurrentOutputFileWriters > 0 &&
      op.partitionColumns.size > op.staticPartitions.size
    for {
      _ <- refuseIf(
        op.fileFormat.getClass != classOf[ParquetFileFormat],
        Scans.unsupportedFormat(op.fileFormat))
      _ <- refuseIf(op.bucketSpec.isDefined, "bucketed writes are not supported")
      _ <- refuseIf(
        unsorted,
        s"${SQLConf.MAX_CONCURRENT_OUTPUT_FILE_WRITERS.key} is set, so the rows are not sorted " +
          "by partition, which the native Parquet writer needs"
      )
      _ <- unmatched.orElse(unknown).toLeft(())
      write <- Try {
        conf.set(COMPRESSION, new ParquetOptions(op.options, op.conf).compressionCodecClassName)
        detail(op.child.output, op.partitionColumns, conf, fieldIds = true)
      }.toEither.left.map(e => s"an option of the Parquet write is not valid: ${e.getMessage}")
    } yield Rels.extension(input, write.build())
  }

  /**
   * Translates a write for execution, from its job. This cannot fail, because the method `planned`
   * accepted the write during planning.
   */
  def ofJob(job: WriteJobDescription, input: Rel): Rel = {
    val conf = job.serializableHadoopConf.value
    val fieldIds = conf.get(SQLConf.PARQUET_FIELD_ID_WRITE_ENABLED.key).toBoolean
    val timestamps = conf.get(SQLConf.PARQUET_OUTPUT_TIMESTAMP_TYPE.key).stripPrefix("TIMESTAMP_")
    val write = detail(job.allColumns, job.partitionColumns, conf, fieldIds)
      .setTimestamps(ParquetWrite.Timestamps.valueOf(s"TIMESTAMPS_$timestamps"))
      .putMetadata(SPARK_VERSION_METADATA_KEY, SPARK_VERSION_SHORT)
      .putMetadata(
        ParquetReadSupport.SPARK_METADATA_KEY,
        conf.get(ParquetWriteSupport.SPARK_ROW_SCHEMA))
    if (job.maxRecordsPerFile > 0) write.setFileRows(job.maxRecordsPerFile)
    Rels.extension(input, write.build())
  }

  /**
   * The output columns of the `ofJob` relation. Each row is a chunk of a Parquet file: the file's
   * partition values, its next bytes, and in its last chunk the number of its rows.
   */
  def outputColumns(job: WriteJobDescription): Seq[Attribute] = job.partitionColumns ++
    Seq(AttributeReference("bytes", BinaryType)(), AttributeReference("rows", LongType)())

  private def detail(
      columns: Seq[Attribute],
      partitionColumns: Seq[Attribute],
      conf: Configuration,
      fieldIds: Boolean): ParquetWrite.Builder = {
    val partition = partitionColumns.map(column => columns.indexWhere(_.exprId == column.exprId))
    val data = columns.indices.diff(partition).map(columns)
    ParquetWrite
      .newBuilder()
      .addAllPartitionColumns(partition.map(Int.box).asJava)
      .addAllFields(DataTypeUtils.fromAttributes(data).map(field(_, fieldIds)).asJava)
      .setCodec(conf.get(COMPRESSION))
      .setFileRows(Long.MaxValue)
      .setGroupRows(conf.getInt(BlockRowCountLimit, Int.MaxValue))
      .setPageRows(
        conf.getInt(PAGE_ROW_COUNT_LIMIT, ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT))
      .setGroupBytes(getLongBlockSize(conf))
      .setPageBytes(getPageSize(conf))
      .setDictionaryBytes(if (getEnableDictionary(conf)) getDictionaryPageSize(conf) else 0)
  }

  private def field(column: StructField, fieldIds: Boolean): ParquetWrite.Field = {
    val children = column.dataType match {
      case struct: StructType => struct
      case ArrayType(element, nullable) => Seq(StructField("", element, nullable))
      case MapType(key, value, nullable) =>
        Seq(StructField("", key, nullable = false), StructField("", value, nullable))
      case _ => Nil
    }
    val result = ParquetWrite.Field.newBuilder().setName(column.name).setRequired(!column.nullable)
    if (fieldIds && ParquetUtils.hasFieldId(column)) result.setId(ParquetUtils.getFieldId(column))
    result.addAllChildren(children.map(field(_, fieldIds)).asJava).build()
  }
}
