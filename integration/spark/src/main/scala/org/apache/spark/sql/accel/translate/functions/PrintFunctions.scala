package org.apache.spark.sql.accel.translate.functions

import java.time.ZoneId
import java.util.Locale

import scala.util.Try

import org.apache.spark.sql.accel.exec.write.{CsvLine, JsonLine}
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, StructsToCsv}
import org.apache.spark.sql.catalyst.json.JSONOptions
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/**
 * `to_csv`, and the lines of CSV and JSON files. The values of the options come from Spark's own
 * `CSVOptions` and `JSONOptions`, so their defaults and other spellings are Spark's.
 */
private[translate] object PrintFunctions extends FunctionTable {

  /** Options of both formats that are followed, refused by value, or do not affect the text. */
  private val Common = """charset columnNameOfCorruptRecord compression dateFormat
    enableDateTimeParsingFallback encoding lineSep locale mode multiLine samplingRatio timestampFormat
    timestampNTZFormat timeZone"""

  private val OfCsv = names(s"""$Common charToEscapeQuoteEscaping codec columnPruning comment
    delimiter emptyValue enforceSchema escape escapeQuotes extension header ignoreLeadingWhiteSpace
    ignoreTrailingWhiteSpace inferSchema inputBufferSize maxCharsPerColumn maxColumns nanValue
    negativeInf nullValue positiveInf preferDate quote quoteAll sep unescapedQuoteHandling""")

  private val OfJson = names(s"""$Common allowBackslashEscapingAnyCharacter allowComments
    allowNonNumericNumbers allowNumericLeadingZeros allowSingleQuotes allowUnquotedControlChars
    allowUnquotedFieldNames dropFieldIfAllNull ignoreNullFields inferTimestamp prefersDecimal pretty
    primitivesAsString writeNonAsciiCharacterAsCodePoint""")

  lazy val entries: Seq[Entry[_]] = Seq(
    plain[StructsToCsv]("to_csv")
      .when(_.options.keys.forall(isCsvOption), "it is given an option that Accel does not know")
      .when(asLine(_).exists(describe(_).isRight), "it has such options, or a legacy date format")
      .ignoring("options", "timeZoneId")
      .options(e => asLine(e).flatMap(describe(_).toOption).get.options)
  )

  def isCsvOption(key: String): Boolean = OfCsv(key.toLowerCase(Locale.ROOT))
  def isJsonOption(key: String): Boolean = OfJson(key.toLowerCase(Locale.ROOT))

  /** The engine's call for `e`, if that is the line of a file. */
  private[functions] def line(e: Expression): Option[Translated[Call]] = Some(e).collect {
    case csv: CsvLine => describe(csv)
    case json: JsonLine => describe(json)
  }

  private def asLine(e: StructsToCsv): Option[CsvLine] = Try {
    val options = new CSVOptions(e.options, columnPruning = true, e.timeZoneId.get)
    val line = CsvLine(Nil, e.inputSchema, options)
    line.checkOptions()
    line
  }.toOption

  private def describe(e: CsvLine): Translated[Call] = {
    val (options, settings) = (e.options, e.options.asWriterSettings)
    val format = settings.getFormat
    val dialect = Seq[(String, Any)](
      "separator" -> format.getDelimiterString,
      "line_end" -> format.getLineSeparatorString,
      "null" -> settings.getNullValue,
      "empty" -> settings.getEmptyValue,
      "quote" -> format.getQuote,
      "escape" -> format.getQuoteEscape,
      "escape_escape" -> format.getCharToEscapeQuoteEscaping,
      "comment" -> format.getComment,
      "quote_all" -> settings.getQuoteAllFields,
      "escape_quotes" -> settings.isQuoteEscapingEnabled,
      "trim_leading" -> settings.getIgnoreLeadingWhitespaces,
      "trim_trailing" -> settings.getIgnoreTrailingWhitespaces,
      "null_is_text" -> SQLConf.get.getConf(
        SQLConf.LEGACY_NULL_VALUE_WRITTEN_AS_QUOTED_EMPTY_STRING_CSV)
    )
    val patterns =
      Seq(
        options.dateFormatInWrite,
        options.timestampFormatInWrite,
        options.timestampNTZFormatInWrite)
    for {
      _ <- checkEncoding(options.charset)
      _ <- refuseIf(dialect.exists(_._2 == null), "a CSV option is set to null")
      times <- ofTimes(e.schema, patterns, options.zoneId, options.locale)
    } yield Call(e, "csv_line", e.children, dialect.map(o => o._1 -> o._2.toString) ++ times)
  }

  private def describe(e: JsonLine): Translated[Call] = {
    val options: JSONOptions = e.options
    val patterns =
      Seq(
        options.dateFormatInWrite,
        options.timestampFormatInWrite,
        options.timestampNTZFormatInWrite)
    val hasDefaults =
      JsonFunctions.fieldsIn(e.schema).exists(_.getExistenceDefaultValue().isDefined)
    for {
      _ <- checkEncoding(options.encoding.getOrElse("UTF-8"))
      _ <- refuseIf(options.pretty, "the option pretty is not supported")
      _ <- refuseIf(
        options.writeNonAsciiCharacterAsCodePoint,
        "the option writeNonAsciiCharacterAsCodePoint is not supported")
      _ <- refuseIf(hasDefaults, "a column with a default value cannot be written as JSON natively")
      times <- ofTimes(e.schema, patterns, options.zoneId, options.locale)
    } yield {
      val own = Seq(
        JsonFunctions.namesIn(e.schema),
        "line_end" -> options.lineSeparatorInWrite,
        "ignore_null_fields" -> options.ignoreNullFields.toString)
      Call(e, "json_line", e.children, own ++ times)
    }
  }

  private def checkEncoding(name: String): Translated[Unit] =
    refuseIf(
      !Seq("UTF-8", "UTF8").exists(name.equalsIgnoreCase),
      s"the encoding $name is not supported")

  /** @param patterns those of a date, a timestamp, and a timestamp without a zone */
  private def ofTimes(
      schema: StructType,
      patterns: Seq[String],
      zone: ZoneId,
      locale: Locale): Translated[Options] =
    if (!schema.existsRecursively(_.isInstanceOf[DatetimeType])) Right(Nil)
    else {
      val policy = SQLConf.LEGACY_TIME_PARSER_POLICY.key
      for {
        _ <- refuseIf(
          SQLConf.get.legacyTimeParserPolicy == LegacyBehaviorPolicy.LEGACY,
          s"$policy is LEGACY")
        _ <- refuseIf(locale != Locale.US, s"dates in the locale $locale are not supported")
        _ <- refuseIf(patterns.contains(""), "an empty datetime pattern is not supported")
      } yield Seq("date_format", "timestamp_format", "timestamp_ntz_format").zip(patterns) ++
        Zones.namedBy(Literal(zone.getId)) :+ ("timezone" -> zone.getId)
    }

  private def names(text: String): Set[String] = text.toLowerCase(Locale.ROOT).split("\\s+").toSet
}
