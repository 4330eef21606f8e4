package org.apache.spark.sql.accel.scan.text

import java.io.File
import java.nio.file.Files

import org.apache.spark.sql.DataFrameReader
import org.apache.spark.sql.functions.col

/** One CSV and one JSON sample, saved again as people, Windows and spreadsheets save them. */
class SavedFilesSuite extends TextSuite {
  private val Schema = "id INT, name STRING, price DOUBLE, day DATE, _corrupt_record STRING"
  private val Csv = Seq(
    "id,name,price,day",
    "1,Zoë,1.50,2024-01-31",
    "2,\"Müller, Jo\",1234.5,2024-02-29",
    "3,,0.25,2023-12-01").mkString("", "\n", "\n")
  private val Json = Seq(
    """{"id":1,"name":"Zoë","price":1.50,"day":"2024-01-31"}""",
    """{"id":2,"name":"Müller, Jo","price":1234.5,"day":"2024-02-29"}""",
    """{"id":3,"name":null,"price":0.25,"day":"2023-12-01"}"""
  ).mkString("", "\n", "\n")

  private val Mark = 0xfeff.toChar.toString
  private val Date = """(\d{4})-(\d\d)-(\d\d)"""
  private val Edits = Seq[String => String](
    identity,
    Mark + _,
    _.replace("\n", "\r\n"),
    _.replace("\n", "\r"),
    _.replace("\n", "\r\r\n"),
    _.replaceFirst("\n", "\r\n"),
    _.stripSuffix("\n"),
    _ + 0x1a.toChar,
    _.replace("\n", "\n\n"),
    _ + ",,,\n,,,\n \n",
    "Sales report\n\n" + _,
    "Sales report,,,\n,,,\n" + _,
    "sep=;\n" + _.replace(',', ';'),
    _ + "Total,,1236.25,\n",
    _.replace(',', ';'),
    _.replace(',', '\t'),
    _.replace(",", ", "),
    _.replace("\n", ",\n"),
    _.replace(',', ';').replace('.', ','),
    _.replace("1234.5", "\"1,234.50\""),
    _.replace("1234.5", "1.2345E+03"),
    _.replace("0.25", "25%").replace("1.50", "$1.50"),
    _.replace("0.25", "").replace("1.50", "#N/A"),
    _.replaceAll(Date, "$3/$2/$1"),
    _.replaceAll(Date, "$3.$2.$1"),
    _.replaceAll(Date, "$0 00:00:00"),
    _.replaceAll(Date, "45322"),
    _.replace("-0", "-"),
    _.replace("Jo", "\"\"Jo\"\""),
    _.replace(" Jo", "\nJo"),
    _.replace('"', '\''),
    _.replace('"', '“'),
    _.replaceAll("(?m)^(\\d+),", "\"$1\","),
    _.trim.split("\n").mkString("[", ",", "]"),
    _.trim.split("\n").mkString("[\n  ", ",\n  ", "\n]")
  )
  private val Encodings = Seq("windows-1252", "x-MacRoman", "UTF-16", "UTF-16LE", "x-UTF-16LE-BOM")

  /** A folder with each variant of the sample, each in UTF-8, and the sample in each encoding. */
  private def variants(sample: String): String = {
    val folder = newFolder()
    val all = Edits.map(_(sample).getBytes("UTF-8")) ++ Encodings.map(sample.getBytes(_))
    for ((bytes, i) <- all.zipWithIndex) Files.write(new File(folder, s"$i").toPath, bytes)
    folder.getPath
  }

  private def check(folder: String, options: Seq[Map[String, String]])(reader: => DataFrameReader) =
    for (chosen <- options) withConf("spark.sql.legacy.timeParserPolicy" -> "CORRECTED") {
      def rows = reader.options(chosen).schema(Schema).load(folder)
      checkNative(rows.select(col("*"), col("_metadata.file_name")), ordered = true)
      checkNative(rows.select("name", "day"), ordered = true)
      def inferred = reader.options(chosen).option("inferSchema", true).load(folder).schema
      if (!chosen.contains("dateFormat")) assert(inferred == onSpark(inferred), chosen)
    }

  test("CSV reads the same with Accel off and on") {
    val options = Seq(
      Map.empty[String, String],
      Map("sep" -> ";", "dateFormat" -> "dd.MM.yyyy"),
      Map("sep" -> "\t", "mode" -> "DROPMALFORMED"),
      Map("escape" -> "\"", "multiLine" -> "true"),
      Map("encoding" -> "ISO-8859-1", "ignoreLeadingWhiteSpace" -> "true", "nullValue" -> "#N/A"),
      Map("encoding" -> "UTF-16")
    )
    check(variants(Csv), options)(spark.read.format("csv").option("header", true))
  }

  test("JSON reads the same with Accel off and on") {
    val options = Seq(Map.empty[String, String], Map("dateFormat" -> "dd/MM/yyyy"))
    check(variants(Json), options)(spark.read.format("json"))
  }
}
