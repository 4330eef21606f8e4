package org.apache.spark.sql.accel.conformance

import scala.util.Random

/** A type, and a way to draw its values as SQL text. */
private final case class Domain(sqlType: String, draw: Random => String) {
  def literal(random: Random): String = s"CAST(${draw(random)} AS $sqlType)"
  def nullLiteral: String = s"CAST(NULL AS $sqlType)"
}

/**
 * Edge-heavy values. A kind is what templates know a value by: a type without its precision, or a
 * narrower set of values such as `small` or `json`.
 */
private object Values {
  private val ArrayOf = "array<(.*)>".r
  private val MapOf = "map<(.*?),(.*)>".r

  val Integral: Seq[String] = Seq("tinyint", "smallint", "int", "bigint")
  val Numeric: Seq[String] = Integral ++ Seq("float", "double", "decimal")
  val Times: Seq[String] = Seq("date", "timestamp", "ntz")
  val Scalar: Seq[String] = Numeric ++ Times ++ Seq("boolean", "string", "binary", "months", "span")
  val Elements: Seq[String] = Seq("int", "double", "decimal", "string", "date", "struct")
  val Arrays: Seq[String] = (Elements :+ "array<int>").map(element => s"array<$element>")
  val Maps: Seq[String] = Seq("map<string,int>", "map<int,string>")
  val Orderable: Seq[String] = Scalar ++ Arrays :+ "struct"

  /** Kinds that only columns and constants have, since no function is known to return them. */
  val Narrow: Seq[String] = Seq("small", "measure", "numeral", "timetext", "json", "url")

  /** Texts of up to half a megabyte, and arrays of up to 50,000 elements. */
  val Large: Map[String, Random => String] = {
    def count(random: Random) = random.oneOf(5000, 50000)
    def text(random: Random) = quote(random.pick(Pieces).take(3) + "x,")
    Map(
      "string" -> (r => s"concat(repeat(${text(r)}, ${count(r)}), ${text(r)})"),
      "json" -> (r => s"""concat('{"c":[', repeat('12,', ${count(r)}), '3],"a":1}')"""),
      "array<int>" -> (r => s"sequence(${count(r)}, 1)"),
      "array<string>" -> (r => s"split(repeat(${text(r)}, ${count(r)}), ',')")
    )
  }

  /** Decimals get a random precision. */
  def domain(kind: String, random: Random): Domain = kind match {
    case "decimal" => decimal(random)
    case "struct" => struct(Seq("int", "string", "double").map(domain(_, random)))
    case ArrayOf(element) => array(domain(element, random))
    case MapOf(key, value) => map(domain(key, random), domain(value, random))
    case _ => scalars(kind)
  }

  /** A type of any shape, for columns that are only carried along. */
  def nested(random: Random, depth: Int): Domain =
    if (depth == 0) domain(random.pick(Scalar), random)
    else {
      def inner = nested(random, random.nextInt(depth))
      random.nextInt(3) match {
        case 0 => array(inner)
        case 1 => map(domain(random.oneOf("int", "string"), random), inner)
        case _ => struct(random.several(1, 3)(inner))
      }
    }

  private def member(of: Domain, random: Random) =
    if (random.percent(15)) of.nullLiteral else of.literal(random)

  private def array(element: Domain) = Domain(
    s"ARRAY<${element.sqlType}>",
    random => {
      val items = random.several(0, 3)(member(element, random))
      (items ++ items.take(random.nextInt(2))).mkString("array(", ", ", ")")
    }
  )

  private def map(key: Domain, value: Domain) = Domain(
    s"MAP<${key.sqlType}, ${value.sqlType}>",
    random => {
      val keys = random.several(0, 3)(key.literal(random)).distinct
      keys.map(k => s"$k, ${member(value, random)}").mkString("map(", ", ", ")")
    }
  )

  private def struct(fields: Seq[Domain]) = Domain(
    fields
      .zip("abc")
      .map { case (f, name) => s"$name: ${f.sqlType}" }
      .mkString("STRUCT<", ", ", ">"),
    random => fields.map(member(_, random)).mkString("struct(", ", ", ")")
  )

  private def decimal(random: Random): Domain = {
    val precision = random.oneOf(1, 5, 9, 10, 12, 17, 18, 19, 20, 28, 37, 38, 38)
    val scale = random.oneOf(0, 1, 2, 2, 6, 10, 18, precision).min(precision)
    Domain(
      s"DECIMAL($precision, $scale)",
      random => {
        val digits = random.oneOf(precision, random.between(1, precision + 1), (scale + 1).min(3))
        val power = BigInt(10).pow(digits.min(precision))
        val unscaled = random.nextInt(8) match {
          case 0 => power - 1
          case 1 => power / random.oneOf(2, 4, 10)
          case 2 =>
            random.oneOf[BigInt](0, 1, Long.MaxValue, BigInt(1) << 63, BigInt(1) << 64) % power
          case _ => BigInt(130, random) % power
        }
        s"'${new java.math.BigDecimal((unscaled * random.oneOf(1, -1)).bigInteger, scale)}'"
      }
    )
  }

  private def integer(sqlType: String, bits: Int) = Domain(
    sqlType,
    random =>
      (random.nextInt(6) match {
        case 0 => (Long.MinValue >> (64 - bits)) + random.nextInt(2)
        case 1 => (Long.MaxValue >> (64 - bits)) - random.nextInt(2)
        case 2 | 3 => random.nextLong() >> random.between(64 - bits, 64)
        case _ => random.between(-2, 6).toLong
      }).toString
  )

  private def floating(sqlType: String, edges: String) = Domain(
    sqlType,
    random =>
      quote(random.nextInt(5) match {
        case 0 => random.pick(words("NaN Infinity -Infinity 0.0 -0.0 0.0 -0.0 1 -1"))
        case 1 =>
          random.pick(
            words(s"$edges 0.5 1.5 2.5 -2.5 0.1 1e7 1e-3 2147483648 9.223372036854775807e18"))
        case 2 => s"${random.nextGaussian()}".takeWhile(_ != 'E') + s"e${random.between(-12, 25)}"
        case _ => s"${random.between(-20000, 20000) / 200.0}"
      })
  )

  private def words(text: String): Seq[String] = text.split(' ').toSeq
  private def phrases(text: String): Seq[String] = text.split("\\|", -1).toSeq

  private def quote(text: String): String = text
    .flatMap {
      case c @ ('\'' | '\\') => s"\\$c"
      case c if c < ' ' || c > '~' => "\\" + f"u${c.toInt}%04x"
      case c => c.toString
    }
    .mkString("'", "", "'")

  private def texts(sqlType: String)(draw: Random => String) = Domain(sqlType, r => quote(draw(r)))

  private val Pieces = phrases(
    "|a|a|b|A|ab|abc|Hello World| |  |,|a,b,,c|%|_|\\|.|0|12|-|\t|\n|\u0000|é|ß|İ|ǆ|Σ|ﬁ|日本語|😀|" +
      "exactly12345|thirteen12345|a long shared prefix |k:v,x:y|'|\"")

  private val Numerals = phrases(
    "0|1|-1|+7| 42 |007|127|128|-129|32768|2147483647|2147483648|-9223372036854775808|" +
      "9223372036854775808|1.|.5|-0.0|1.50|2.5|99.995|1e3|1E-2|1e400|1d|1.5f|0x1F|ff|1_0|1,234.5|" +
      "NaN|inf|-Infinity|true|F|yes|n||-|.|\t3\n|١٢|123456789012345678901234567890123456789")

  private val Days = words(
    "1970-01-01 1969-12-31 2000-02-29 1900-02-28 2024-02-29 2023-01-31 2020-12-31 2021-01-03 " +
      "2021-03-14 2021-11-07 2018-11-04 2021-10-03 2021-04-04 2011-12-30 1582-10-04 1582-10-10 " +
      "1582-10-15 1883-11-18 0001-01-01 9999-12-31 2038-01-19 2400-03-12 +12345-06-07 -0044-03-15")

  private val Clocks = words(
    "00:00:00 23:59:59.999999 02:30:00 01:30:00 09:59:59.5 10:00:00 12:00:00.001 15:45:00.000001")

  private def day(random: Random): String =
    if (random.percent(60)) random.pick(Days)
    else java.time.LocalDate.ofEpochDay(random.between(-30000, 30000)).toString

  private def moment(random: Random): String = s"${day(random)} ${random.pick(Clocks)}"

  private val TimeTexts = phrases(
    "2020|2020-1|2020-1-2| 2020-01-02 |2020-01-02T|2021-02-29|2020-13-01|2020-01-02 3:4|" +
      "2020-01-02 24:00:00|2020-01-02 03:04:05.1234567|02/01/2020|20200102||x|1-2|1 02:03:04")

  private val Documents = phrases("""{"a":1,"b":"x","c":[1,2,3]}|{"a":null}|{}|[]|[1,2,null]|""" +
    """[{"a":1},{"a":2.50}]|null||{"a":1|""" +
    """{"a":{"b":[{"c":1e2},{"c":-0.0}]},"b":"q\"\né"}|{'a':7}|{"a":1,"a":2}| { "b" : true } x|""" +
    """{"a":"12","b":3,"c":"NaN"}|{"a":99999999999,"c":[1,"x"]}|"text"|{"A":01}|{"c":[[1],[2,3]]}""")

  private val Urls = phrases(
    "https://u:p@example.com:8080/a/b?x=1&y=%20z#top|http://example.com|example.com/a|a+b%2Fc|%zz|" +
      "ftp://example.org/é?x=|http://example.com/a b|//example.net?x=1&x=2||%E6%97%A5")

  private val scalars: Map[String, Domain] = Map(
    "boolean" -> Domain("BOOLEAN", _.nextBoolean().toString),
    "tinyint" -> integer("TINYINT", 8),
    "smallint" -> integer("SMALLINT", 16),
    "int" -> integer("INT", 32),
    "bigint" -> integer("BIGINT", 64),
    "small" -> Domain("INT", _.between(-3, 14).toString),
    "float" -> floating("FLOAT", "3.4028235e38 1.4e-45 16777217"),
    "double" -> floating("DOUBLE", "1.7976931348623157e308 4.9e-324 9007199254740993 2e23"),
    // These values add up exactly, so their sum does not depend on the order of the rows.
    "measure" -> Domain("DOUBLE", random => s"${random.between(-100, 4000) / 8.0}"),
    "string" -> texts("STRING")(random => random.several(1, 3)(random.pick(Pieces)).mkString),
    "numeral" -> texts("STRING")(_.pick(Numerals)),
    "json" -> texts("STRING")(_.pick(Documents)),
    "url" -> texts("STRING")(_.pick(Urls)),
    "timetext" -> texts("STRING") { random =>
      val zoned = moment(random).replace(' ', 'T') + random.oneOf("Z", "+05:30", " Europe/Paris")
      random.oneOf(
        day(random),
        moment(random),
        moment(random).take(19),
        zoned,
        random.pick(TimeTexts))
    },
    // No value ends within a UTF-8 character, since Spark reads past the end of such a string.
    "binary" -> Domain(
      "BINARY",
      random =>
        random
          .several(0, 3)(random.pick(words("00 61 20 ff 80 c3a9 e69761 616263646566676869")))
          .mkString("X'", "", "'")),
    "date" -> texts("DATE")(day),
    "timestamp" -> texts("TIMESTAMP")(moment(_) + "Z"),
    "ntz" -> texts("TIMESTAMP_NTZ")(moment),
    "months" -> texts("INTERVAL YEAR TO MONTH")(
      _.pick(words("0-0 0-1 -0-1 1-0 2-11 -100-6 178956970-7 -178956970-8"))),
    "span" -> texts("INTERVAL DAY TO SECOND")(
      _.pick(
        phrases("0 0:0:0|1 0:0:0|-1 0:0:0|0 1:0:0|0 0:0:0.000001|-0 23:59:59.5|400 12:30:15.25|" +
          "106751991 4:0:54.775807|-106751991 4:0:54.775808")))
  )
}
