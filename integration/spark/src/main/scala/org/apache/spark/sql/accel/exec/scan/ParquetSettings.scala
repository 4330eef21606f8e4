package org.apache.spark.sql.accel.exec.scan

import scala.jdk.CollectionConverters._

import io.accel.proto.ParquetScan
import org.apache.parquet.hadoop.ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED

import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.accel.shim._
import org.apache.spark.sql.accel.translate.{each, refuseIf, Rels, Translated}
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, ResolveDefaultColumns}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.parquet.{
  ParquetFileFormat,
  ParquetOptions,
  ParquetUtils
}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/** Carries the settings of Spark's Parquet reader over to the engine's. */
private object ParquetSettings {

  /**
   * Settings for which the native reader implements only one value. For example, it always skips
   * data by Parquet's statistics, so a user who turns filter pushdown off gets Spark's reader.
   */
  private val Assumed = Seq(
    SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED -> true,
    SQLConf.PARQUET_FILTER_PUSHDOWN_DATE_ENABLED -> true,
    SQLConf.PARQUET_FILTER_PUSHDOWN_TIMESTAMP_ENABLED -> true,
    SQLConf.PARQUET_FILTER_PUSHDOWN_DECIMAL_ENABLED -> true,
    SQLConf.PARQUET_FILTER_PUSHDOWN_STRING_PREDICATE_ENABLED -> true,
    SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION -> false,
    SQLConf.PARQUET_RECORD_FILTER_ENABLED -> false
  )

  /** A Spark that lacks this setting behaves as if it were true. */
  private val NullStructs = "spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing"

  /**
   * Options of parquet-mr for which the native reader implements only one value. They are set in
   * Hadoop's configuration or on the read.
   */
  private val AssumedOptions = (PAGE_VERIFY_CHECKSUM_ENABLED -> false) +:
    Seq("stats", "columnindex", "dictionary", "bloom").map(k =>
      s"parquet.filter.$k.enabled" -> true)

  /** Refuses the columns and the settings that the native reader does not imitate. */
  def check(scan: FileSourceScanExec, conf: SQLConf): Translated[Unit] = {
    val rowIndex = ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME
    for {
      // Spark's reader takes a column of this name for its own row index (ParquetRowIndexUtil), and
      // mixes the stored column's nulls and dictionary with the row numbers.
      _ <- refuseIf(
        scan.relation.schema.exists(_.name.equalsIgnoreCase(rowIndex)),
        s"the table has a column named $rowIndex, which Spark's reader treats specially")
      _ <- each(Assumed) { case (setting, value) =>
        refuseIf(
          conf.getConf(setting) != value,
          s"the native Parquet reader does not support ${setting.key}=${!value}")
      }
      _ <- refuseIf(
        conf.parquetFilterPushDownInFilterThreshold == 0,
        "the native Parquet reader does not support " +
          s"${SQLConf.PARQUET_FILTER_PUSHDOWN_INFILTERTHRESHOLD.key}=0"
      )
      _ <- each(AssumedOptions) { case (key, value) =>
        val differs = option(scan, conf, key).trim.equalsIgnoreCase((!value).toString)
        refuseIf(differs, s"the native Parquet reader does not support $key=${!value}")
      }
    } yield ()
  }

  /**
   * The value of a Hadoop option. It looks in the same places as Spark's
   * `SessionState.newHadoopConfWithOptions`, but avoids the cost of copying the configuration.
   */
  private def option(scan: FileSourceScanExec, conf: SQLConf, key: String): String = {
    val application = scan.relation.sparkSession.sparkContext.hadoopConfiguration.get(key, "")
    scan.relation.options.getOrElse(key, conf.getConfString(key, application))
  }

  /**
   * The options with which the engine reads files as Spark's reader would.
   *
   * @param schema the columns as the files name them, followed by the constant columns
   */
  def describe(
      scan: FileSourceScanExec,
      schema: StructType,
      conf: SQLConf): Translated[ParquetScan] = {
    val stored = StructType(schema.take(scan.requiredSchema.size))
    val options = CaseInsensitiveMap(scan.relation.options)
    val parquet = new ParquetOptions(options, conf)
    val files = new FileSourceOptions(options)
    // Spark's row-based reader has its own code for widening and for default values, and the native
    // reader follows that of the vectorized one.
    val vectorized = ParquetUtils.isBatchReadSupportedForSchema(conf, schema)
    val table = ParquetScan
      .newBuilder()
      .setConstantColumns(schema.size - stored.size)
      .setCaseSensitive(conf.caseSensitiveAnalysis)
      .setIgnoreMissingFiles(files.ignoreMissingFiles)
      .setIgnoreCorruptFiles(files.ignoreCorruptFiles)
      .setForbidsWidening(!ParquetTypes.widens || !vectorized)
      .setConvertsByAnnotation(ParquetTypes.convertsByAnnotation)
      .setNullsStructsWithoutFields(SparkSettings.get(conf, NullStructs).forall(_.toBoolean))
      .setIgnoresTypesOfRenamedFields(ParquetFieldIds.ignoresTypesOfRenamedFields)
      .setLastLogicalType(ParquetLibrary.lastLogicalType)
    if (conf.parquetFieldIdReadEnabled && ParquetUtils.hasFieldIds(stored)) {
      val ids = Rels.allFields(schema).map { field =>
        if (ParquetUtils.hasFieldId(field)) ParquetUtils.getFieldId(field) else -1
      }
      table.addAllFieldIds(ids.map(Int.box).asJava)
    }
    val defaults = ResolveDefaultColumns.existenceDefaultValues(stored)
    for {
      _ <- VariantColumns.describe(scan.requiredSchema, stored, conf, table)
      datetimes <- rebase(parquet.datetimeRebaseModeInRead)
      int96 <- rebase(parquet.int96RebaseModeInRead)
      _ <- refuseIf(
        !vectorized && defaults.exists(_ != null),
        "a column has a default value, and Spark's vectorized Parquet reader is turned off")
      _ <- each(stored.indices.filter(defaults(_) != null)) { i =>
        Literals.toProto(defaults(i), stored(i).dataType).map(table.putDefaults(i, _))
      }
    } yield table.setDatetimeRebase(datetimes).setInt96Rebase(int96).build()
  }

  /** Spark checks an option's mode by exact case, and only for the files that need it. */
  private def rebase(mode: String): Translated[ParquetScan.Rebase] =
    ParquetScan.Rebase.values
      .find(_.name == s"REBASE_$mode")
      .toRight(s"the rebase mode $mode is not valid")
}
