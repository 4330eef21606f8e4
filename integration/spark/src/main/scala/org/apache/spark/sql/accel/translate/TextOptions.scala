package org.apache.spark.sql.accel.translate

import java.time.ZoneId
import java.util.Locale

import org.json4s.JsonDSL._
import org.json4s.jackson.JsonMethods.compact

import org.apache.spark.sql.accel.translate.functions.{JsonFunctions, Zones}
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.json.JSONOptions
import org.apache.spark.sql.catalyst.util.PermissiveMode
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** What the options for reading CSV, JSON and plain text have in common. */
private[accel] object TextOptions {

  /** The options of one of the engine's decoders. */
  type Decoding = Seq[(String, String)]

  /** The options that choose files or serve only writes, and so do not affect a record. */
  private val OfFiles = """
    __globPaths__ basePath cleanSource codec compression fileNameOnly ignoreCorruptFiles
    ignoreMissingFiles latestFirst maxBytesPerTrigger maxFileAge maxFilesPerTrigger mergeSchema
    modifiedAfter modifiedBefore path pathGlobFilter paths recursiveFileLookup sourceArchiveDir
    timeZone"""

  /** Refuses an option that is not `known`. A name with a dot in it is a setting of Hadoop's. */
  def checkNames(options: Map[String, String], known: String): Translated[Unit] = {
    val names = s"$OfFiles $known".split("\\s+")
    options.keys
      .find(name => !name.contains('.') && !names.exists(_.equalsIgnoreCase(name)))
      .map(name => s"the option $name is not supported")
      .toLeft(())
  }

  /**
   * Describes how the values of `schema` are written.
   *
   * @param patterns the patterns of dates, of timestamps, and of timestamps without a zone
   */
  def ofValues(
      schema: StructType,
      patterns: (Option[String], Option[String], Option[String]),
      zone: ZoneId,
      locale: Locale,
      conf: SQLConf): Translated[Decoding] = for {
    _ <- refuseIf(locale != Locale.US, "locales other than en-US are not supported")
    _ <- refuseIf(
      Rels.allFields(schema).exists(_.getExistenceDefaultValue().isDefined),
      "columns with default values are not supported in text files")
    _ <- refuseIf(
      conf.legacyTimeParserPolicy == LegacyBehaviorPolicy.LEGACY &&
        schema.existsRecursively(_.isInstanceOf[DatetimeType]),
      s"${SQLConf.LEGACY_TIME_PARSER_POLICY.key} is LEGACY"
    )
  } yield {
    val zones = Seq(Literal(zone.getId)).filter(_ => schema.existsRecursively(_ == TimestampType))
    Seq("timezone" -> zone.getId) ++ Zones.namedBy(zones: _*) ++
      patterns._1.map("date_format" -> _) ++ patterns._2.map("timestamp_format" -> _) ++
      patterns._3.map("timestamp_ntz_format" -> _)
  }
}

/** Translates Spark's options for reading CSV into those of the Go package `expr/csv`. */
private[accel] object CsvOptions {
  private val Known = """
    charset columnNameOfCorruptRecord comment dateFormat delimiter emptyValue
    enableDateTimeParsingFallback encoding enforceSchema escape escapeQuotes extension header
    ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace inferSchema lineSep locale maxCharsPerColumn
    maxColumns mode multiLine nanValue negativeInf nullValue positiveInf preferDate quote quoteAll
    samplingRatio sep timestampFormat timestampNTZFormat unescapedQuoteHandling"""

  /** Whether Spark's parser returns only the wanted fields, and so accepts any number of fields. */
  def prunes(options: CSVOptions): Boolean = options.columnPruning && !options.multiLine

  /** How to find a record's fields, and which of their texts are special. */
  def splitting(options: CSVOptions): Translated[TextOptions.Decoding] = {
    import options.{comment, delimiter, escape, quote}
    val special = Seq(quote, escape, comment).filter(_ != 0)
    for {
      _ <- TextOptions.checkNames(options.parameters, Known)
      _ <- refuseIf(options.locale != Locale.US, "locales other than en-US are not supported")
      _ <- refuseIf(
        delimiter.length != 1 || delimiter.exists(c => c == 0 || c > '~' || "\r\n".contains(c)),
        "a separator must be one ASCII character")
      _ <- refuseIf(
        special.exists(c => c <= ' ' || c > '~' || delimiter.contains(c)) ||
          options.isCommentSet && (comment == 0 || comment == quote),
        "the quote, escape and comment characters must be visible ASCII, and not the separator"
      )
      _ <- refuseIf((special ++ delimiter).exists(_.isDigit), "a digit has a special meaning")
      _ <- refuseIf(options.inputBufferSize.isDefined, "a size of the input buffer is set")
    } yield Seq[(String, Any)](
      "separator" -> delimiter.head.toInt,
      "quote" -> quote.toInt,
      "escape" -> escape.toInt,
      "comment" -> comment.toInt,
      "trims_left" -> options.ignoreLeadingWhiteSpaceInRead,
      "trims_right" -> options.ignoreTrailingWhiteSpaceInRead,
      "multi_line" -> options.multiLine,
      "most_bytes" -> Some(options.maxCharsPerColumn).filter(_ != -1).getOrElse(Int.MaxValue),
      "most_fields" -> options.maxColumns,
      "null_value" -> options.nullValue.mkString,
      "empty_value" -> options.emptyValueInRead.mkString,
      "nan_value" -> options.nanValue.mkString,
      "positive_inf" -> options.positiveInf.mkString,
      "negative_inf" -> options.negativeInf.mkString
    ).map { case (name, value) => name -> value.toString }
  }

  /** How to read the columns `required` from records that have the columns `stored`. */
  def decoding(
      options: CSVOptions,
      stored: StructType,
      required: StructType,
      conf: SQLConf): Translated[TextOptions.Decoding] = {
    val fields = stored.filter(_.name != options.columnNameOfCorruptRecord)
    val positions = required.map(field => fields.indexWhere(_.name == field.name))
    val read = positions.filter(_ >= 0)
    val patterns =
      (options.dateFormatInRead, options.timestampFormatInRead, options.timestampNTZFormatInRead)
    for {
      split <- splitting(options)
      values <- TextOptions.ofValues(required, patterns, options.zoneId, options.locale, conf)
      _ <- refuseIf(
        fields.map(_.name).distinct.size < fields.size || read != read.sorted.distinct,
        "columns are repeated, or read in another order than that of the files")
      _ <- refuseIf(required.exists(!_.nullable), "a column is declared NOT NULL")
    } yield {
      val anyWidth = prunes(options) && read.size < fields.size ||
        options.parseMode == PermissiveMode && read == positions
      split ++ values ++ Seq(
        "positions" -> positions.mkString(" "),
        "width" -> (if (anyWidth) 0 else fields.size.max(1)).toString)
    }
  }
}

/** Translates Spark's options for reading JSON into those of the Go package `expr/json`. */
private[accel] object JsonOptions {

  /** Those that start with "allow" extend JSON's syntax, and so affect only unusual records. */
  private val Known = """
    allowBackslashEscapingAnyCharacter allowComments allowNonNumericNumbers
    allowNumericLeadingZeros allowSingleQuotes allowUnquotedControlChars allowUnquotedFieldNames
    charset columnNameOfCorruptRecord dateFormat dropFieldIfAllNull enableDateTimeParsingFallback
    encoding header ignoreNullFields inferSchema inferTimestamp lineSep locale mode multiLine
    prefersDecimal primitivesAsString samplingRatio timestampFormat timestampNTZFormat"""

  def checkNames(options: JSONOptions): Translated[Unit] =
    TextOptions.checkNames(options.parameters, Known)

  def decoding(
      options: JSONOptions,
      schema: StructType,
      conf: SQLConf): Translated[TextOptions.Decoding] = {
    val patterns =
      (options.dateFormatInRead, options.timestampFormatInRead, options.timestampNTZFormatInRead)
    for {
      _ <- checkNames(options)
      values <- TextOptions.ofValues(schema, patterns, options.zoneId, options.locale, conf)
    } yield values :+ ("names" -> compact(JsonFunctions.fieldsIn(schema).map(_.name).toList))
  }
}
