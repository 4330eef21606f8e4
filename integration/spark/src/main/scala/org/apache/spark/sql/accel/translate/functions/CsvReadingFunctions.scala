package org.apache.spark.sql.accel.translate.functions

import scala.util.Try

import org.apache.spark.sql.accel.translate.{refuseIf, CsvOptions, Translated}
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions.{CsvToStructs, Expression}
import org.apache.spark.sql.catalyst.util.DropMalformedMode
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{StringType, StructType}

/** The function that parses CSV. */
private[translate] object CsvReadingFunctions extends FunctionTable {
  private val CorruptColumn = "columnNameOfCorruptRecord"

  lazy val entries: Seq[Entry[_]] = Seq(
    plain[CsvToStructs]("from_csv")
      .ignoring("schema", "options", "timeZoneId", "requiredSchema")
      .translating(decoding)
  )

  /**
   * Prepares an expression for the trip to an executor. `CsvToStructs` would forget the name of its
   * column for corrupt records, which Spark's generated code learns on the driver.
   */
  def serializable(call: Expression): Expression = call.transform {
    case e: CsvToStructs if !e.options.keys.exists(_.equalsIgnoreCase(CorruptColumn)) =>
      e.copy(options = e.options + (CorruptColumn -> SQLConf.get.columnNameOfCorruptRecord))
  }

  private def decoding(e: CsvToStructs): Translated[Options] = {
    val (conf, required) = (SQLConf.get, e.dataType.asInstanceOf[StructType])
    val invalid = "its options or its schema are not valid"
    for {
      options <- Try(new CSVOptions(e.options, true, e.timeZoneId.get)).toOption.toRight(invalid)
      corrupt = e.schema.find(_.name == options.columnNameOfCorruptRecord)
      _ <- refuseIf(
        options.parseMode == DropMalformedMode || corrupt.exists(_.dataType != StringType),
        invalid)
      _ <- refuseIf(options.multiLine, "the option multiLine is set")
      // Spark's parser then lays out its rows by the whole schema.
      _ <- refuseIf(corrupt.isDefined && e.requiredSchema.isDefined, "its schema has been pruned")
      result <- CsvOptions.decoding(options, e.schema.asNullable, required, conf)
    } yield result
  }
}
