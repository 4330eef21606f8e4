package org.apache.spark.sql.accel.scan.text

import java.io.{File, FileOutputStream, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.zip.GZIPOutputStream

import scala.util.Using

import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream

import org.apache.spark.sql.types._

/** Draws the schema, the options and the files of a table. */
private abstract class RandomFiles(values: RandomValues) {
  import values._

  def format: String
  def schema: StructType
  protected def ownOptions: Map[String, String]
  protected def records(count: Int): Seq[String]

  protected def sometimes(name: String, p: Double, choices: String*): Option[(String, String)] =
    Some(name -> pick(choices: _*)).filter(_ => chance(p))

  lazy val options: Map[String, String] = ownOptions ++ datePattern.map("dateFormat" -> _) ++
    timePattern.map("timestampFormat" -> _) ++
    sometimes("mode", 0.3, "DROPMALFORMED", "DROPMALFORMED", "FAILFAST") ++
    sometimes("timeZone", 0.2, "America/Los_Angeles", "+05:30") ++
    sometimes("lineSep", 0.04, "\n", "^") ++ sometimes("ignoreCorruptFiles", 0.05, "true")

  protected lazy val lineEnd: String = options.getOrElse("lineSep", pick("\n", "\n", "\r\n", "\r"))

  /** Writes one file into `folder`. */
  def write(folder: File, number: Int): Unit = {
    val lines = records(pick(0, 1, 3, 30, 30, 200)).flatMap { record =>
      Seq(pick("", " ", "#note", "Sales, 2020")).filter(_ => isOdd) :+ damaged(record)
    }
    val mark = if (chance(0.1)) 0xfeff.toChar.toString else ""
    val bytes = lines.mkString(mark, lineEnd, pick(lineEnd, lineEnd, "")).getBytes(UTF_8)
    if (isOdd && bytes.nonEmpty) bytes(upTo(bytes.length - 1)) = pick(0xc3, 0xff, 0xed).toByte
    val ending = if (chance(0.1)) pick(".gz", ".bz2") else ""
    val file = new FileOutputStream(new File(folder, s"$number.$format$ending"))
    val stream: OutputStream = ending match {
      case ".gz" => new GZIPOutputStream(file)
      case ".bz2" => new BZip2CompressorOutputStream(file, 1)
      case _ => file
    }
    Using.resource(stream)(_.write(bytes))
  }
}

private final class RandomCsv(values: RandomValues) extends RandomFiles(values) {
  import values._

  override val format = "csv"
  override val schema: StructType = StructType(
    (0 to upTo(5)).map(i => StructField(s"c$i", atomicType)))

  override protected val ownOptions: Map[String, String] = Seq(
    sometimes("header", 0.5, "true"),
    sometimes("enforceSchema", 0.05, "false"),
    sometimes("sep", 0.4, ";", "\t", "|", " "),
    sometimes("quote", 0.1, "'", ""),
    sometimes("escape", 0.5, "\"", "\"", "\"", "", "'"),
    sometimes("comment", 0.1, "#"),
    sometimes("nullValue", 0.3, "NULL", "NA", "\\N", "0"),
    sometimes("emptyValue", 0.15, "EMPTY", "1", "NULL"),
    sometimes("nanValue", 0.1, "nan", "1e3"),
    sometimes("ignoreLeadingWhiteSpace", 0.2, "true"),
    sometimes("ignoreTrailingWhiteSpace", 0.2, "true"),
    sometimes("multiLine", 0.25, "true"),
    sometimes("encoding", 0.05, "ISO-8859-1", "UTF-8"),
    sometimes("preferDate", 0.05, "false"),
    sometimes("unescapedQuoteHandling", 0.05, "BACK_TO_DELIMITER", "RAISE_ERROR", "SKIP_VALUE"),
    sometimes("maxCharsPerColumn", 0.02, "40"),
    sometimes("maxColumns", 0.02, "4", "6")
  ).flatten.toMap

  private val separator = ownOptions.getOrElse("sep", ",")
  private val quote = ownOptions.getOrElse("quote", "\"")
  private val escape = ownOptions.getOrElse("escape", "\\")
  private val quotesAll = chance(0.2)

  override protected def records(count: Int): Seq[String] = {
    val header = Seq(schema.fieldNames.mkString(separator)).filter(_ => options.contains("header"))
    header ++ Seq.fill(count)(record)
  }

  def record: String = {
    val fields = schema.map(field => if (chance(0.1)) "" else quoted(withBreaks(field.dataType)))
    (if (isOdd) pick(fields.init, fields :+ "", fields :+ "x") else fields).mkString(separator)
  }

  private def withBreaks(dataType: DataType): String =
    if (dataType != StringType || !options.contains("multiLine") || chance(0.7)) of(dataType)
    else of(dataType) + pick(lineEnd, "\n") + of(dataType)

  private def quoted(text: String): String = {
    val special = s"$separator$quote#\r\n"
    if (!quotesAll && !text.exists(special.contains(_)) && chance(0.9)) text
    else {
      val doubled = if (isOdd) quote else escape
      quote + text.flatMap(c => if (s"$quote$escape".contains(c)) s"$doubled$c" else s"$c") + quote
    }
  }
}

private final class RandomJson(values: RandomValues) extends RandomFiles(values) {
  import values._

  override val format = "json"
  override val schema: StructType = struct(2)

  override protected val ownOptions: Map[String, String] = Seq(
    sometimes("encoding", 0.1, "UTF-8"),
    sometimes("allowComments", 0.05, "true"),
    sometimes("allowSingleQuotes", 0.05, "false"),
    sometimes("allowNumericLeadingZeros", 0.05, "true"),
    sometimes("allowUnquotedControlChars", 0.05, "true"),
    sometimes("primitivesAsString", 0.05, "true"),
    sometimes("dropFieldIfAllNull", 0.05, "true")
  ).flatten.toMap

  private def struct(depth: Int): StructType =
    StructType((0 to upTo(4)).map(i => StructField(s"c$i", anyType(depth))))

  private def anyType(depth: Int): DataType =
    if (depth == 0 || chance(0.7)) atomicType
    else
      pick(
        struct(depth - 1),
        ArrayType(anyType(depth - 1)),
        MapType(StringType, anyType(depth - 1)))

  override protected def records(count: Int): Seq[String] = Seq.fill(count) {
    if (!isOdd) present(schema)
    else pick(present(ArrayType(schema)), present(schema) + present(schema), value(anyType(1)))
  }

  private def value(dataType: DataType): String =
    if (chance(0.1)) "null" else present(if (isOdd) anyType(1) else dataType)

  private def present(dataType: DataType): String = dataType match {
    case StructType(fields) =>
      val extra = Seq(StructField(pick("x", "C0", "_corrupt_record"), anyType(1)))
      val members = fields.toSeq.filter(_ => chance(0.9)) ++ extra.filter(_ => chance(0.1)) ++
        fields.take(1).filter(_ => isOdd)
      val ordered = if (chance(0.1)) random.shuffle(members) else members
      list("{", ordered.map(field => member(field.name, field.dataType)), "}")
    case ArrayType(element, _) => list("[", Seq.fill(upTo(3))(value(element)), "]")
    case MapType(_, element, _) =>
      list("{", Seq.fill(upTo(3))(member(of(StringType), element)), "}")
    case StringType | _: DatetimeType => string(of(dataType))
    case _ => if (isOdd) string(of(dataType)) else of(dataType)
  }

  private def member(name: String, dataType: DataType) =
    string(name) + pick(":", ":", ": ", " : ") + value(dataType)

  private def list(open: String, items: Seq[String], close: String) =
    items.mkString(open, pick(",", ",", ", ", " ,\t"), close)

  private def string(text: String): String = {
    val asCodes = chance(0.1)
    val escaped = text.flatMap { c =>
      if (c < ' ' || asCodes) "\\" + f"u${c.toInt}%04x"
      else if ("\"\\".contains(c)) s"\\$c"
      else s"$c"
    }
    '"' +: escaped :+ '"'
  }
}
