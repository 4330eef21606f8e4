package org.apache.spark.sql.accel.exec.scan.text

import java.io.{ByteArrayInputStream, SequenceInputStream}
import java.nio.charset.Charset
import java.nio.charset.StandardCharsets.UTF_8

import scala.jdk.CollectionConverters._

import io.accel.proto.TextScan
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.io.{IOUtils, Text}

import org.apache.spark.sql.accel.translate.{refuseIf, CsvOptions, Translated}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.csv.{CSVHeaderChecker, CSVOptions, UnivocityParser}
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, FailureSafeParser}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.{CodecStreams, PartitionedFile}
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{NullType, StructType}

private final class CsvFormat(scan: FileSourceScanExec) extends TextFormat {
  private val conf = scan.relation.sparkSession.sessionState.conf
  private lazy val options = optionsFrom(scan.relation.options)

  private def optionsFrom(parameters: Map[String, String]) = new CSVOptions(
    parameters,
    conf.csvColumnPruning,
    conf.sessionLocalTimeZone,
    conf.columnNameOfCorruptRecord)

  override def describe: Translated[TextScan.Builder] = for {
    decoding <- CsvOptions.decoding(options, scan.relation.dataSchema, scan.requiredSchema, conf)
    _ <- refuseIf(
      options.multiLine && (options.isCommentSet || options.lineSeparator.isDefined ||
        Charset.forName(options.charset) != UTF_8),
      "the option multiLine is not supported together with comment, lineSep or an encoding " +
        "other than UTF-8"
    )
  } yield TextScan
    .newBuilder()
    .setFormat(TextScan.Format.FORMAT_CSV)
    .setHeader(options.headerFlag)
    .putAllOptions(decoding.toMap.asJava)

  override def records(filters: Seq[Filter]): Records = {
    val withHeader = optionsFrom(CaseInsensitiveMap(scan.relation.options) + ("header" -> "true"))
    new CsvRecords(options, withHeader, scan.relation.dataSchema, scan.requiredSchema, filters)
  }
}

/** Sets up Spark's parser as `CSVFileFormat.buildReader` does. */
private final class CsvRecords(
    options: CSVOptions,
    withHeader: CSVOptions,
    stored: StructType,
    required: StructType,
    filters: Seq[Filter])
    extends Records(options.lineSeparatorInRead) {

  /**
   * The line that the tokenizer gets in place of those that the engine has read. It treats its first
   * line differently: it skips no column of it, for one, and drops a byte-order mark.
   */
  private val StandIn = "0"
  private val corrupt = options.columnNameOfCorruptRecord
  private val isUtf8 = Charset.forName(options.charset) == UTF_8
  private val checked = parsed(if (CsvOptions.prunes(options)) required else stored)

  private def parsed(schema: StructType) = StructType(schema.filter(_.name != corrupt))

  private def univocity = new UnivocityParser(
    parsed(stored),
    parsed(required),
    options,
    filters.filterNot(_.references.contains(corrupt)))

  private def checker(file: PartitionedFile) =
    new CSVHeaderChecker(checked, options, s"CSV file: ${file.urlEncodedPath}", file.start == 0)

  override def hasOrdinaryLines: Boolean = super.hasOrdinaryLines && isUtf8

  override def lines(file: PartitionedFile, conf: Configuration): Iterator[Text] = {
    val raw = super.lines(file, conf)
    if (isUtf8) raw else raw.map(line => new Text(Lines.decode(line, options.charset)))
  }

  override def parser(file: PartitionedFile): RecordParser = new RecordParser {
    private val parser = univocity
    private val safely =
      new FailureSafeParser[String](parser.parse(_), options.parseMode, required, corrupt)
    private var begun = false

    override def apply(record: Text, isFirst: Boolean): Iterator[InternalRow] = {
      val line = Lines.decode(record)
      if (!begun && !isFirst) parser.tokenizer.parseLine(StandIn)
      begun = true
      if (isFirst && options.multiLine) {
        checker(file).checkHeaderColumnNames(line)
        Iterator.empty
      } else if (isFirst) {
        UnivocityParser.parseIterator(Iterator(line), parser, checker(file), required)
      } else if (isBlank(line)) Iterator.empty
      else safely.parse(line)
    }
  }

  private def isBlank(line: String) =
    line.trim.isEmpty || options.isCommentSet && line.head == options.comment

  override def rest(file: PartitionedFile, conf: Configuration, from: Long): Iterator[InternalRow] =
    if (!options.multiLine) super.rest(file, conf, from)
    else {
      val bytes = CodecStreams.createInputStreamWithCloseResource(conf, file.toPath)
      IOUtils.skipFully(bytes, from)
      val rest = new SequenceInputStream(new ByteArrayInputStream(StandIn.getBytes(UTF_8)), bytes)
      val dropsStandIn =
        new CSVHeaderChecker(new StructType().add(StandIn, NullType), withHeader, "")
      UnivocityParser.parseStream(rest, univocity, dropsStandIn, required)
    }
}
