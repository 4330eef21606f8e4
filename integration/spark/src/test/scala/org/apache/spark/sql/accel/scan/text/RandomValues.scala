package org.apache.spark.sql.accel.scan.text

import scala.util.Random

import org.apache.spark.sql.types._

/**
 * Draws the texts of values, as they stand in a file without quotes.
 *
 * @param oddness the chance of each kind of oddity: 0 gives a clean file
 */
private final class RandomValues(val random: Random, val oddness: Double) {
  def pick[T](choices: T*): T = choices(random.nextInt(choices.size))
  def chance(p: Double): Boolean = random.nextDouble() < p
  def isOdd: Boolean = chance(oddness)
  def upTo(n: Int): Int = random.nextInt(n + 1)

  /** The patterns of dates and of timestamps, if the file has its own. */
  val datePattern: Option[String] = Some(pick("dd/MM/yyyy", "M/d/yy")).filter(_ => chance(0.15))
  val timePattern: Option[String] =
    Some(pick("dd.MM.yyyy HH:mm", "yyyy-MM-dd'T'HH:mm:ssXXX")).filter(_ => chance(0.15))

  def atomicType: DataType = pick(
    Seq(StringType, StringType, StringType, BooleanType, ByteType, ShortType, IntegerType) ++
      Seq(LongType, FloatType, DoubleType, DateType, TimestampType, TimestampNTZType) ++
      Seq(DecimalType(9, 2), DecimalType(18, 0), DecimalType(30, 8)): _*)

  def of(dataType: DataType): String = if (isOdd) oddText else ordinary(dataType)

  private def digits(most: Int) =
    (BigInt(120, random) % BigInt(10).pow(1 + upTo(most - 1))).toString
  private def signed(number: String) = if (chance(0.3) && number != "0") s"-$number" else number

  private def ordinary(dataType: DataType): String = dataType match {
    case BooleanType => pick("true", "false")
    case ByteType => signed(digits(2))
    case ShortType => signed(digits(4))
    case IntegerType => signed(digits(9))
    case LongType => if (chance(0.1)) random.nextLong().toString else signed(digits(18))
    case FloatType | DoubleType =>
      signed(digits(12) + pick("", ".0", s".${digits(3)}", s".${digits(17)}", s".5E-${upTo(20)}"))
    case t: DecimalType => signed(digits(t.precision - t.scale - 1) + pick("", s".${digits(6)}"))
    case DateType => time(datePattern.getOrElse("yyyy-MM-dd"))
    case TimestampType if timePattern.isDefined => time(timePattern.get)
    case TimestampType => time(pick("yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"))
    case TimestampNTZType => time(pick("yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd HH:mm:ss.SSSSSS"))
    case _ => Seq.fill(upTo(4))(pick(RandomValues.Words: _*)).mkString
  }

  private def time(pattern: String): String = {
    val instant = java.time.Instant.ofEpochMilli(random.nextLong() % 4000000000000L)
    val zone = java.time.ZoneOffset.ofHours(pick(0, 0, -7, 9))
    java.time.format.DateTimeFormatter.ofPattern(pattern).format(instant.atZone(zone))
  }

  private def oddText: String =
    if (chance(0.3)) ordinary(atomicType) else pick(RandomValues.Odd: _*)

  /** Now and then inserts, drops or replaces a character. */
  def damaged(line: String): String =
    if (!isOdd) line
    else {
      val inserted = pick("", pick(RandomValues.Damage: _*))
      val (before, after) = line.splitAt(upTo(line.length))
      // Plain Spark takes hours to round a decimal such as 1e900000000.
      damaged((before + inserted + after.drop(upTo(1))).replaceAll("([eE]-?\\d{3})\\d+", "$1"))
    }
}

private object RandomValues {
  private val Nul = 0.toChar.toString
  private val ByteOrderMark = 0xfeff.toChar.toString

  private val Words =
    Seq(
      "a",
      "word",
      "longer than a view",
      " ",
      "é",
      "日本",
      "😀",
      ",",
      ";",
      "\"",
      "'",
      "\\",
      "#",
      "7")

  private val Odd = Seq("", " ", "\t", " 1", "1 ", "1,5", "1,000", "2020-01-01 10:00:00") ++
    """
    NULL null NA N/A \N NaN nan Inf -Inf Infinity +INF TRUE False t 0 -0 -0.0 +5 007 1. .5 -.5 1e3
    1E400 1e-400 1.0E10 1.2345678E7 1d 2f 0x1p3 1_000 ٣ 127 128 -129 32768 2147483648
    9223372036854775807 9223372036854775808 -9223372036854775808 9999999.995 0.005 1.005
    123456789012345678901234567890123456789012 2020 2020-1-2 2020-02-30 2020-02-29 0000-01-01
    1582-10-10 +12345-01-01 2020-01-01T 2021-03-14T02:30:00 2021-11-07T01:30:00 10:30 T10
    2020-01-01T00:00:00Europe/Oslo 2020-01-01T00:00:00GMT+1 2020-01-01GMT 31/12/2020 25-989-741
    """.trim.split("\\s+")

  private val Damage =
    "\"\"\"\\\\,,;' \t\r\n#{}[]:0-.e".map(_.toString) ++ Seq(Nul, ByteOrderMark, "\r\n", "\"\"")
}
