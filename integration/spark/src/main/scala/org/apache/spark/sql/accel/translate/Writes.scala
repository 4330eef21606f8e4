package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.ParquetWrite
import io.substrait.proto.Rel
import org.apache.hadoop.conf.Configuration
import org.apache.parquet.column.ParquetProperties
import org.apache.parquet.hadoop.ParquetOutputFormat._

import org.apache.spark.SPARK_VERSION_SHORT
import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.SPARK_VERSION_METADATA_KEY
import org.apache.spark.sql.accel.shim.{ParquetLibrary, Variants, WriteTasks}
import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.datasources.{WriteFilesExec, WriteJobDescription}
import org.apache.spark.sql.execution.datasources.parquet._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Translates writes to the relations that `proto/accel/v1/write.proto` defines. */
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

  private val DatetimeRebase = SQLConf.PARQUET_REBASE_MODE_IN_WRITE
  private val Int96Rebase = SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE

  /**
   * The settings that reach Spark's writer through the job's configuration, each with the values
   * that the native writer implements. An option of the write may override them.
   */
  private val Overridable = Seq(
    SQLConf.PARQUET_WRITE_LEGACY_FORMAT -> Seq("false"),
    SQLConf.PARQUET_FIELD_ID_WRITE_ENABLED -> Seq("true", "false"),
    SQLConf.PARQUET_OUTPUT_TIMESTAMP_TYPE -> Seq("INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS")
  )

  /**
   * Translates a write during planning, so that the sidecar can say whether it supports it. The
   * write job does not exist yet, so this relation is never run: see `ofJob`.
   */
  def planned(writer: PlanWriter, op: WriteFilesExec, input: Rel): Translated[Rel] = {
    val unsorted = op.conf.maxConcurrentOutputFileWriters > 0 &&
      (op.partitionColumns.size > op.staticPartitions.size || op.bucketSpec.isDefined)
    for {
      _ <- refuseIf(
        !WriteTasks.canReplace(op),
        "this build of Spark does not let another operator write a command's files")
      _ <- refuseIf(
        unsorted,
        s"${SQLConf.MAX_CONCURRENT_OUTPUT_FILE_WRITERS.key} is set, so the rows are not sorted " +
          "by partition, which the native writer needs"
      )
      layout = WriteLayout(op)
      rel <-
        if (isParquet(op)) plannedEncoding(op, layout).flatMap(parquet(writer, layout, _, input))
        else TextWrites.translate(writer, op, layout, input)
    } yield rel
  }

  def isParquet(op: WriteFilesExec): Boolean = op.fileFormat.getClass == classOf[ParquetFileFormat]

  private def plannedEncoding(
      op: WriteFilesExec,
      layout: WriteLayout): Translated[ParquetWrite.Builder] = {
    val conf = op.session.sessionState.newHadoopConfWithOptions(op.options)
    val variants = VariantWrites.check(op.child.output, op.options, op.conf)
    checkSettings(conf, op.options, op.conf).flatMap(_ => variants).flatMap { _ =>
      validOptions {
        conf.set(COMPRESSION, new ParquetOptions(op.options, op.conf).compressionCodecClassName)
        detail(layout.data, conf, fieldIds = true)
      }
    }
  }

  private def validOptions[T](read: => T): Translated[T] =
    Try(read).toEither.left.map(e =>
      s"an option of the Parquet write is not valid: ${e.getMessage}")

  private def parquet(
      writer: PlanWriter,
      layout: WriteLayout,
      write: ParquetWrite.Builder,
      input: Rel): Translated[Rel] = {
    val values = layout.data ++ layout.keys
    write.addAllPartitionColumns(values.indices.drop(layout.data.size).map(Int.box).asJava)
    Operators.project(writer, input, layout.columns, values).map(Rels.extension(_, write.build()))
  }

  /** Refuses the settings of Spark's Parquet writer that the native writer does not implement. */
  def checkSettings(
      conf: Configuration,
      options: Map[String, String],
      session: SQLConf): Translated[Unit] = {
    // The options of a table have lower-case keys in `conf`, so they are also looked up directly.
    // `conf` also has the session's settings as they were typed, which Spark has checked.
    def values(entry: ConfigEntry[_]) = Seq(session.getConf(entry).toString) ++
      CaseInsensitiveMap(options).get(entry.key) ++
      Option(conf.get(entry.key)).filterNot(session.getAllConfs.get(entry.key).contains)
    def unmatched = Overridable.collectFirst {
      case (entry, supported) if !values(entry).forall(supported.contains) =>
        s"the native Parquet writer supports only ${entry.key}=${supported.mkString(" or ")}"
    }
    def rebasing = Seq(DatetimeRebase, Int96Rebase)
      .find(session.getConf(_).toString == "LEGACY")
      .map(entry => s"the native Parquet writer does not support ${entry.key}=LEGACY")
    def unknown = conf.asScala
      .map(_.getKey)
      .filter(key => key.startsWith("parquet.") && !Known(key) && !ParquetTuning.knows(key))
      .find(key => !ForReading.exists(key.startsWith))
      .map(key => s"the native Parquet writer does not support the option $key")
    def invalid = validOptions(ParquetTuning.addTo(ParquetWrite.newBuilder(), conf)).left.toOption
    unmatched.orElse(rebasing).orElse(unknown).orElse(invalid).toLeft(())
  }

  /** Translates a write for execution, from its job. The method `planned` has accepted it. */
  def ofJob(
      writer: PlanWriter,
      op: WriteFilesExec,
      job: WriteJobDescription,
      input: Rel): Translated[Rel] =
    if (isParquet(op)) parquet(writer, WriteLayout(job), encoding(job, op.conf), input)
    else TextWrites.translate(writer, op, WriteLayout(job), input)

  /** How the job's data columns are to be encoded, for the files to be like Spark's. */
  def encoding(job: WriteJobDescription, session: SQLConf): ParquetWrite.Builder = {
    val conf = job.serializableHadoopConf.value
    val fieldIds = conf.get(SQLConf.PARQUET_FIELD_ID_WRITE_ENABLED.key).toBoolean
    val timestamps = conf.get(SQLConf.PARQUET_OUTPUT_TIMESTAMP_TYPE.key).stripPrefix("TIMESTAMP_")
    val write = detail(job.dataColumns, conf, fieldIds)
      .setTimestamps(ParquetWrite.Timestamps.valueOf(s"TIMESTAMPS_$timestamps"))
      .setRejectsAncientDatetimes(session.getConf(DatetimeRebase).toString == "EXCEPTION")
      .setRejectsAncientInt96(session.getConf(Int96Rebase).toString == "EXCEPTION")
      .putMetadata(SPARK_VERSION_METADATA_KEY, SPARK_VERSION_SHORT)
      .putMetadata(
        ParquetReadSupport.SPARK_METADATA_KEY,
        conf.get(ParquetWriteSupport.SPARK_ROW_SCHEMA))
    VariantWrites.describe(job.dataColumns, session, write)
    if (job.maxRecordsPerFile > 0) write.setFileRows(job.maxRecordsPerFile) else write
  }

  /** Translates the write of a table format's files. */
  def ofTable(writer: PlanWriter, op: TableWriteExec, input: Rel): Translated[Rel] =
    op.sink.layout(op.child.output).flatMap { layout =>
      val values = layout.stored ++ layout.keys ++ layout.deletes
      val columns = values.map(value => AttributeReference("column", value.dataType)())
      val scope = new Scope(writer, columns)
      val (keys, deletes) = columns.drop(layout.stored.size).splitAt(layout.keys.size)
      val byKeys = keys.map(SortOrder(_, Ascending))
      for {
        rows <- Operators.project(writer, input, op.child.output, values)
        grouped <- if (layout.sortsByKeys) Operators.sort(scope, rows, byKeys) else Right(rows)
        statistics <- each(layout.statistics.over(columns)) { call =>
          Aggregates.measure(writer, scope, call, buffer = 0 until 0)
        }
      } yield {
        val write = layout.encoding.toBuilder
          .addAllPartitionColumns(indexes(columns, keys))
          .addAllStatistics(statistics.asJava)
          .addAllDeleteColumns(indexes(columns, deletes))
        Rels.extension(grouped, write.build())
      }
    }

  /**
   * The output columns of a write's relation. Each row is a piece of a file: the file's
   * partition values, its next bytes, and in its last piece the number of its rows.
   *
   * @param more the statistics and the deletes of a table's write
   */
  def pieceColumns(keys: Seq[Expression], more: Seq[Expression] = Nil): Seq[Attribute] =
    (keys.map(_.dataType) ++ Seq(BinaryType, LongType) ++ more.map(_.dataType))
      .map(AttributeReference("piece", _)())

  private def indexes(columns: Seq[Attribute], some: Seq[Attribute]) =
    some.map(one => Int.box(columns.indexWhere(_.exprId == one.exprId))).asJava

  private def detail(
      data: Seq[Attribute],
      conf: Configuration,
      fieldIds: Boolean): ParquetWrite.Builder = {
    val groupRows =
      if (ParquetLibrary.limitsRowsOfGroups) conf.getInt(BlockRowCountLimit, Int.MaxValue)
      else Int.MaxValue
    ParquetTuning
      .addTo(ParquetWrite.newBuilder(), conf)
      .addAllFields(DataTypeUtils.fromAttributes(data).map(field(_, fieldIds)).asJava)
      .setCodec(conf.get(COMPRESSION))
      .setFileRows(Long.MaxValue)
      .setGroupRows(groupRows)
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
      case Variants() => Variants.Stored
      case _ => Nil
    }
    val result = ParquetWrite.Field.newBuilder().setName(column.name).setRequired(!column.nullable)
    result.setVariant(Variants.unapply(column.dataType))
    if (fieldIds && ParquetUtils.hasFieldId(column)) result.setId(ParquetUtils.getFieldId(column))
    result.addAllChildren(children.map(field(_, fieldIds)).asJava).build()
  }
}
