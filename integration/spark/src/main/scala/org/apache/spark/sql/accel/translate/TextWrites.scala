package org.apache.spark.sql.accel.translate

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.TextWrite
import io.substrait.proto.Rel

import org.apache.spark.sql.accel.exec.write.{CsvLine, FileOpener, JsonLine, Line}
import org.apache.spark.sql.accel.translate.functions.{Functions, PrintFunctions}
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.json.JSONOptions
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.datasources.csv.CSVFileFormat
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat
import org.apache.spark.sql.execution.datasources.text.{TextFileFormat, TextOptions => PlainOptions}
import org.apache.spark.sql.types.StringType
import org.apache.spark.unsafe.types.UTF8String

/**
 * Translates writes of CSV, JSON and plain text. A projection prints each row as a line, and the
 * relation `TextWrite` joins the lines into files.
 */
private[accel] object TextWrites {

  /** The options of every file source that Spark's write command applies itself, in lower case. */
  private val OfCommand = Set(
    "compression",
    "maxrecordsperfile",
    "mergeschema",
    "overwriteschema",
    "partitionoverwritemode",
    "path",
    "timezone")

  /** The expression that prints a row of the columns `data` for `op`, or why there is none. */
  private def line(op: WriteFilesExec, data: Seq[Attribute]): Translated[Expression] = {
    val (schema, zone) = (DataTypeUtils.fromAttributes(data), op.conf.sessionLocalTimeZone)
    def checked(isKnown: String => Boolean)(line: => Expression) = for {
      _ <- op.options.keys
        .find(key => !isKnown(key) && !isOfCommand(key))
        .map(key => s"the native writer does not know the option $key")
        .toLeft(())
      made <- Try(line).toEither.left.map(e => s"an option is not valid: ${e.getMessage}")
    } yield made
    def valid(line: Line) = {
      line.checkOptions()
      line
    }
    val format: Class[_] = op.fileFormat.getClass
    if (format == classOf[CSVFileFormat]) {
      checked(PrintFunctions.isCsvOption) {
        valid(CsvLine(data, schema, new CSVOptions(op.options, columnPruning = true, zone)))
      }
    } else if (format == classOf[JsonFileFormat]) {
      checked(PrintFunctions.isJsonOption) {
        valid(JsonLine(data, schema, new JSONOptions(op.options, zone)))
      }
    } else if (format != classOf[TextFileFormat]) Left(Scans.unsupportedFormat(op.fileFormat))
    else if (data.map(_.dataType) != Seq(StringType)) Left("a text file needs one STRING column")
    else {
      checked(key => Seq("lineSep", "encoding", "wholetext").exists(key.equalsIgnoreCase)) {
        val end = UTF8String.fromBytes(new PlainOptions(op.options).lineSeparatorInWrite)
        Concat(Seq(Coalesce(Seq(data.head, Literal(""))), Literal(end, StringType)))
      }
    }
  }

  /** A key with a dot is one of Hadoop's settings, and one that starts with `__` is Spark's own. */
  private def isOfCommand(key: String): Boolean =
    OfCommand(key.toLowerCase(Locale.ROOT)) || key.contains('.') || key.startsWith("__")

  private[translate] def translate(
      writer: PlanWriter,
      op: WriteFilesExec,
      layout: WriteLayout,
      input: Rel): Translated[Rel] = for {
    text <- line(op, layout.data)
    _ <- Functions.describe(text)
    rows <- Operators.project(writer, input, layout.columns, text +: layout.keys)
  } yield {
    val write = TextWrite.newBuilder().setFileRows(layout.fileRows)
    write.addAllPartitionColumns((1 to layout.keys.size).map(Int.box).asJava)
    Rels.extension(if (writer.executing) rows else withoutCallSite(rows), write.build())
  }

  /** Opens the files of a write that was accepted during planning. */
  def opener(op: WriteFilesExec, data: Seq[Attribute]): FileOpener =
    new FileOpener.Text(line(op, data) match {
      case Right(csv: CsvLine) => csv.header.getBytes(UTF_8)
      case _ => Array.emptyByteArray
    })

  /**
   * If the engine cannot print the lines, Spark's writer is faster than a host expression for each
   * row. Without a call site, the engine must refuse the write, and so gives its reason.
   */
  private def withoutCallSite(projection: Rel): Rel = {
    val rel = projection.toBuilder
    val call = rel.getProjectBuilder.getExpressionsBuilder(0).getScalarFunctionBuilder
    val others = call.getOptionsList.asScala.filter(_.getName != "site").toList
    call.clearOptions().addAllOptions(others.asJava)
    rel.build()
  }
}
