package org.apache.spark.sql.accel.exec.scan.text

import java.nio.charset.Charset
import java.nio.charset.StandardCharsets.UTF_8

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.core.{JsonFactory, JsonParser}
import io.accel.proto.TextScan
import org.apache.hadoop.io.Text

import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.accel.translate.{refuseIf, JsonOptions, Translated}
import org.apache.spark.sql.catalyst.json._
import org.apache.spark.sql.catalyst.util.FailureSafeParser
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

private final class JsonFormat(scan: FileSourceScanExec) extends TextFormat {
  private val conf = scan.relation.sparkSession.sessionState.conf
  private lazy val options = new JSONOptionsInRead(
    scan.relation.options,
    conf.sessionLocalTimeZone,
    conf.columnNameOfCorruptRecord)

  override def describe: Translated[TextScan.Builder] = for {
    decoding <- JsonOptions.decoding(options, scan.requiredSchema, conf)
    _ <- refuseIf(options.multiLine, "the option multiLine is not supported for JSON")
    _ <- refuseIf(
      options.encoding.exists(Charset.forName(_) != UTF_8),
      "encodings other than UTF-8 are not supported for JSON")
  } yield {
    val corrupt = scan.requiredSchema.fieldNames.indexOf(options.columnNameOfCorruptRecord)
    // Given an encoding, Jackson reads characters, and Spark cannot copy a value's bytes.
    val exact = options.encoding.isEmpty &&
      SparkSettings.isTrue(conf, "spark.sql.json.enableExactStringParsing")
    TextScan
      .newBuilder()
      .setFormat(TextScan.Format.FORMAT_JSON)
      .putAllOptions(decoding.toMap.asJava)
      .putOptions("corrupt_column", corrupt.toString)
      .putOptions("exact_strings", exact.toString)
  }

  override def records(filters: Seq[Filter]): Records =
    new JsonRecords(options, scan.requiredSchema, filters)
}

/** Sets up Spark's parser as `JsonFileFormat.buildReader` does. */
private final class JsonRecords(options: JSONOptions, required: StructType, filters: Seq[Filter])
    extends Records(options.lineSeparatorInRead) {

  override def parser(file: PartitionedFile): RecordParser = {
    val corrupt = options.columnNameOfCorruptRecord
    val parsed = StructType(required.filter(_.name != corrupt))
    val jackson = new JacksonParser(parsed, options, allowArrayAsStructs = true, filters)
    val safely =
      new FailureSafeParser[Text](
        jackson.parse(_, open, text),
        options.parseMode,
        required,
        corrupt)
    (line, _) => safely.parse(line)
  }

  private def open(factory: JsonFactory, line: Text): JsonParser = options.encoding match {
    case Some(encoding) => CreateJacksonParser.text(encoding, factory, line)
    case None => CreateJacksonParser.text(factory, line)
  }

  private def text(line: Text) = UTF8String.fromBytes(line.getBytes, 0, line.getLength)
}
