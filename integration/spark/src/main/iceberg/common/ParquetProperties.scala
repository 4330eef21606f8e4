package org.apache.spark.sql.accel.table.iceberg

import java.util.Locale

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.ParquetWrite
import org.apache.iceberg.{Schema, SchemaParser}
import org.apache.iceberg.TableProperties._
import org.apache.iceberg.avro.AvroSchemaUtil
import org.apache.iceberg.types.Types.NestedField

import org.apache.spark.sql.accel.translate.Translated

/** Carries the properties of Iceberg's Parquet writer over to the engine's. */
private object ParquetProperties {
  private val Dictionaries = "parquet.enable.dictionary"

  /** The properties that the engine follows, and those that affect only types which it lacks. */
  private val Known = Set(
    Dictionaries,
    PARQUET_COMPRESSION,
    PARQUET_DICT_SIZE_BYTES,
    PARQUET_PAGE_ROW_LIMIT,
    PARQUET_PAGE_SIZE_BYTES,
    PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT,
    PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT,
    PARQUET_ROW_GROUP_SIZE_BYTES,
    "write.parquet.shred-variants",
    "write.parquet.variant-inference-buffer-size"
  )

  def encoding(
      schema: Schema,
      properties: Map[String, String]): Translated[ParquetWrite.Builder] = {
    def number(key: String, default: Long) = properties.get(key).fold(default)(_.toLong)
    def write = ParquetWrite
      .newBuilder()
      .addAllFields(schema.columns.asScala.map(field).asJava)
      .putMetadata("iceberg.schema", SchemaParser.toJson(schema))
      .setTimestamps(ParquetWrite.Timestamps.TIMESTAMPS_MICROS)
      .setCodec(properties.getOrElse(PARQUET_COMPRESSION, "gzip").toUpperCase(Locale.ROOT))
      .setFileRows(Long.MaxValue)
      .setGroupRows(Int.MaxValue)
      .setGroupBytes(number(PARQUET_ROW_GROUP_SIZE_BYTES, PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT))
      .setPageRows(number(PARQUET_PAGE_ROW_LIMIT, PARQUET_PAGE_ROW_LIMIT_DEFAULT))
      .setPageBytes(number(PARQUET_PAGE_SIZE_BYTES, PARQUET_PAGE_SIZE_BYTES_DEFAULT))
      .setDictionaryBytes(if (!properties.get(Dictionaries).forall(_.toBoolean)) 0
      else number(PARQUET_DICT_SIZE_BYTES, PARQUET_DICT_SIZE_BYTES_DEFAULT))
    properties.keys.find(key => key.matches("(write\\.)?parquet\\..*") && !Known(key)) match {
      case Some(key) => Left(s"the native Parquet writer does not support the property $key")
      case None =>
        Try(write).toEither.left.map(e => s"a property of the write is not valid: ${e.getMessage}")
    }
  }

  private def field(of: NestedField): ParquetWrite.Field = ParquetWrite.Field
    .newBuilder()
    .setName(AvroSchemaUtil.makeCompatibleName(of.name))
    .setRequired(of.isRequired)
    .setId(of.fieldId)
    .addAllChildren(IcebergTypes.children(of.`type`).map(field).asJava)
    .build()
}
