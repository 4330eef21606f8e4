package org.apache.spark.sql.accel.sql

import java.time.{Instant, LocalDate, LocalDateTime, ZoneOffset}

import scala.jdk.CollectionConverters._
import scala.util.Random

import org.apache.spark.sql.{DataFrame, Row, SparkSession}

/** Draws rows and options that are awkward for CSV and JSON. */
private final class RandomText(seed: Long) {
  private val random = new Random(seed)

  def oneOf[T](choices: T*): T = choices(random.nextInt(choices.size))

  def some[T](choices: Seq[T]): Seq[T] =
    random.shuffle(choices).take(1 + random.nextInt(choices.size))

  val Flat: Seq[String] =
    Seq("s", "t", "raw", "flag", "tiny", "n", "f", "d", "money", "wide", "day", "time", "local")
  val Nested: Seq[String] = Seq("bytes", "list", "dictionary", "record")

  /** Has the columns `Flat` and `Nested`, and `p` to partition by. */
  def rows(spark: SparkSession, count: Int): DataFrame = {
    val schema = """s STRING, t STRING, bytes BINARY, flag BOOLEAN, tiny TINYINT, n BIGINT, f FLOAT,
      d DOUBLE, money DECIMAL(12, 8), wide DECIMAL(38, 10), day DATE, time TIMESTAMP,
      local TIMESTAMP_NTZ, p STRING"""
    val values =
      Seq.fill(count)(Row.fromSeq(row.map(value => if (random.nextInt(6) == 0) null else value)))
    spark
      .createDataFrame(values.asJava, org.apache.spark.sql.types.StructType.fromDDL(schema))
      .selectExpr(
        "*",
        "if(tiny % 16 = 0, string(bytes), t) AS raw",
        "if(flag, array(time, null), array()) AS list",
        "if(s IS NULL, null, map(s, array(day))) AS dictionary",
        "struct(d, t AS `a \"b\"`, struct(local) AS inner) AS record"
      )
  }

  private def row: Seq[Any] = Seq(
    text,
    text,
    Array.fill(random.nextInt(5))(random.nextInt().toByte),
    random.nextBoolean(),
    random.nextInt().toByte,
    random.nextLong() >> random.nextInt(64),
    number.toFloat,
    number,
    java.math.BigDecimal.valueOf(random.nextInt().toLong >> random.nextInt(32), 8),
    new java.math.BigDecimal(BigInt(random.nextInt(125), random).bigInteger, 10).negate(),
    LocalDate.ofEpochDay(seconds / 86400),
    Instant.ofEpochSecond(seconds, oneOf(0, 120000000, random.nextInt(1000000) * 1000).toLong),
    LocalDateTime.ofEpochSecond(seconds, oneOf(0, random.nextInt(1000000) * 1000), ZoneOffset.UTC),
    oneOf("a", "b c", "x=1/2", "")
  )

  private def text: String = Seq
    .fill(oneOf(0, 1, 1, 2, 3, 5, 20))(
      oneOf(
        "a",
        "word",
        "1",
        " ",
        " ",
        "\t",
        "\n",
        "\r",
        "\r\n",
        ",",
        ";",
        "|",
        "\"",
        "\"",
        "'",
        "\\",
        "#",
        "\u0000",
        "\u001f",
        "\u007f",
        "é",
        "§",
        "日本",
        "\ud83d\ude00",
        "\u2028",
        "NULL",
        "/"
      ))
    .mkString

  private def number: Double = oneOf(
    random.nextInt(100000) / 100.0,
    random.nextGaussian() * math.pow(10, random.nextInt(30) - 15.0),
    java.lang.Double.longBitsToDouble(random.nextLong()),
    oneOf(0.0, -0.0, 1e7, 1e-3, Double.NaN, Double.NegativeInfinity, Double.PositiveInfinity)
  )

  /** Mostly recent, sometimes when zones had odd offsets, and rarely outside the years 1 to 9999. */
  private def seconds: Long =
    oneOf(2e9, 2e9, 2e9, 2e9, -4e9, -6e10, oneOf(3e11, -7e10)).toLong * random.nextInt(1000) / 1000

  private def options(choices: (String, Seq[Any])*): Map[String, String] = {
    val share = oneOf(0.1, 0.3, 0.6)
    choices.collect {
      case (key, values) if random.nextDouble() < share => key -> oneOf(values: _*).toString
    }.toMap
  }

  private val Flag = Seq(true, false)

  private def timeOptions = options(
    "dateFormat" -> Seq("dd/MM/yyyy", "EEE, d MMM yy", "yyyyMMdd", "yyyy[-MM]\"dd"),
    "timestampFormat" -> Seq(
      "yyyy-MM-dd HH:mm:ss",
      "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
      "d MMMM yyyy, h:mm a Z",
      "'['HH[:mm]'] 'XXXXX"),
    "timestampNTZFormat" -> Seq("yyyy-MM-dd HH:mm:ss.SSSSSS", "dd.MM.yyyy HH:mm"),
    "timeZone" -> Seq("America/Los_Angeles", "Asia/Kolkata", "Africa/Monrovia", "+02:00")
  )

  def csvOptions: Map[String, String] = timeOptions ++ options(
    "sep" -> Seq(";", "\t", "|", "||", ", ", "§", " ", ".", "-"),
    "quote" -> Seq("'", "", "|"),
    "escape" -> Seq("\"", "'", "", "/"),
    "charToEscapeQuoteEscaping" -> Seq("\\", "#"),
    "comment" -> Seq("1", "a", " "),
    "header" -> Flag,
    "quoteAll" -> Flag,
    "escapeQuotes" -> Flag,
    "ignoreLeadingWhiteSpace" -> Flag,
    "ignoreTrailingWhiteSpace" -> Flag,
    "nullValue" -> Seq("NULL", "\\N", " ", "\"\"", "a,b", "#"),
    "emptyValue" -> Seq("", "EMPTY", "''", " - "),
    "lineSep" -> Seq("\r\n", "\r", "|", "\u0001")
  )

  def jsonOptions: Map[String, String] =
    timeOptions ++ options("ignoreNullFields" -> Flag, "lineSep" -> Seq("\r\n", ",\n", "§"))

  def fileOptions: Map[String, String] = options(
    "compression" -> Seq("gzip", "bzip2", "deflate", "lz4", "snappy", "none"),
    "maxRecordsPerFile" -> Seq(70, 150),
    "encoding" -> Seq("UTF-8", "utf-8"))
}
