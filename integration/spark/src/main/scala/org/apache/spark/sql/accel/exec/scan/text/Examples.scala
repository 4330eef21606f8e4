package org.apache.spark.sql.accel.exec.scan.text

import scala.jdk.CollectionConverters._

import io.accel.proto.TextScan

import org.apache.spark.sql.accel.translate.{refuseIf, CsvOptions, JsonOptions, Translated}
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.json.JSONOptionsInRead
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.DataSource
import org.apache.spark.sql.execution.datasources.csv.TextInputCSVDataSource
import org.apache.spark.sql.execution.datasources.json.TextInputJsonDataSource
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types.TimestampType

/**
 * Speeds up the inference of a CSV or JSON schema. Spark reads the files as plain text, and merges
 * the types of all the lines. The engine leaves out each line that cannot change the result, so
 * Spark's own code still infers the schema, but from a few examples.
 */
private[text] object Examples {

  /** The scan that gives examples, or None if Spark is not planning `scan` to infer a schema. */
  def describe(scan: FileSourceScanExec): Option[Translated[TextScan.Builder]] = {
    val conf = scan.relation.sparkSession.sessionState.conf
    val parameters = CaseInsensitiveMap(scan.relation.options)
    val frames =
      if (parameters.contains(DataSource.GLOB_PATHS_KEY)) new Throwable().getStackTrace.toSeq
      else Nil
    // Spark has no hook for inference, and nothing in the plan shows it. Only the caller does.
    val source = frames.zip(frames.drop(1)).collectFirst {
      case (callee, caller)
          if callee.getMethodName == "inferFromDataset" && caller.getMethodName == "infer" =>
        caller.getClassName
    }
    source.collect {
      case name if name == TextInputCSVDataSource.getClass.getName => ofCsv(parameters, conf)
      case name if name == TextInputJsonDataSource.getClass.getName => ofJson(parameters, conf)
    }
  }

  private def ofCsv(parameters: Map[String, String], conf: SQLConf) = {
    val options = new CSVOptions(parameters, true, conf.sessionLocalTimeZone)
    val hasFormats = options.dateFormatOption.isDefined || options.timestampFormatInRead.isDefined
    for {
      splitting <- CsvOptions.splitting(options)
      _ <- checkAllLines(options.samplingRatio)
      _ <- refuseIf(
        hasFormats || conf.timestampType != TimestampType ||
          conf.legacyTimeParserPolicy == LegacyBehaviorPolicy.LEGACY,
        "schema inference is not supported with custom formats or types of dates and times"
      )
    } yield examples(TextScan.Format.FORMAT_CSV).putAllOptions(splitting.toMap.asJava)
  }

  private def ofJson(parameters: Map[String, String], conf: SQLConf) = {
    val options = new JSONOptionsInRead(parameters, conf.sessionLocalTimeZone)
    for {
      _ <- JsonOptions.checkNames(options)
      _ <- checkAllLines(options.samplingRatio)
      _ <- refuseIf(
        options.inferTimestamp || options.prefersDecimal || options.encoding.exists(_ != "UTF-8"),
        "schema inference is not supported with inferTimestamp, prefersDecimal or an encoding " +
          "other than UTF-8"
      )
    } yield examples(TextScan.Format.FORMAT_JSON)
  }

  private def checkAllLines(ratio: Double) =
    refuseIf(ratio < 1, "schema inference is not supported with samplingRatio")

  private def examples(format: TextScan.Format) =
    TextScan.newBuilder().setFormat(format).setExamples(true)
}
