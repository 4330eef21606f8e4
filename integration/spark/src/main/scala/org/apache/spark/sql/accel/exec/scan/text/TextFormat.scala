package org.apache.spark.sql.accel.exec.scan.text

import java.nio.charset.StandardCharsets.UTF_8

import io.accel.proto.TextScan
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.io.Text

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.exec.scan.WrappedFormat
import org.apache.spark.sql.accel.translate.{refuseIf, TextOptions, Translated}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.{HadoopFileLinesReader, PartitionedFile}
import org.apache.spark.sql.execution.datasources.csv.CSVFileFormat
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat
import org.apache.spark.sql.execution.datasources.text.{TextFileFormat, TextOptions => SparkOptions}
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

/** What is particular to one format of text files, under the options of one scan. */
private[text] trait TextFormat {

  /** How the engine decodes the records, or why it cannot. */
  def describe: Translated[TextScan.Builder]

  /** @param filters the filters that Spark pushes into its parser */
  def records(filters: Seq[Filter]): Records
}

private[text] object TextFormat {

  /** Compares exact classes, since a subclass adds behaviour that the engine would miss. */
  def of(scan: FileSourceScanExec): Option[TextFormat] =
    Some(WrappedFormat.innermost(scan.relation.fileFormat).getClass).collect {
      case format if format == classOf[CSVFileFormat] => new CsvFormat(scan)
      case format if format == classOf[JsonFileFormat] => new JsonFormat(scan)
      case format if format == classOf[TextFileFormat] => new PlainTextFormat(scan)
    }
}

/** Reads the records of a format with Spark's classes. It runs in tasks. */
private[text] abstract class Records(lineSeparator: Option[Array[Byte]]) extends Serializable {

  /** Whether the engine can cut an uncompressed file into the same lines as `lines` does. */
  def hasOrdinaryLines: Boolean = lineSeparator.isEmpty

  /** The lines of a split, in UTF-8 if the format decodes them. Each is valid until the next. */
  def lines(file: PartitionedFile, conf: Configuration): Iterator[Text] = {
    val reader = new HadoopFileLinesReader(file, lineSeparator, conf)
    TaskContext.get().addTaskCompletionListener[Unit](_ => reader.close())
    reader
  }

  def parser(file: PartitionedFile): RecordParser

  /** The rows of a split, without those of its first `from` lines. */
  def rest(file: PartitionedFile, conf: Configuration, from: Long): Iterator[InternalRow] = {
    val (all, parse) = (lines(file, conf), parser(file))
    var skipped = 0L
    while (skipped < from && all.hasNext) {
      all.next()
      skipped += 1
    }
    all.flatMap(parse(_, isFirst = false))
  }
}

/** Spark's parser of the records of one split. It may reuse a row. */
private[text] trait RecordParser {

  /** @param isFirst whether this is the split's first record that is not blank */
  def apply(record: Text, isFirst: Boolean): Iterator[InternalRow]
}

private final class PlainTextFormat(scan: FileSourceScanExec) extends TextFormat {
  private lazy val options = new SparkOptions(scan.relation.options)

  override def describe: Translated[TextScan.Builder] = Examples.describe(scan).getOrElse {
    for {
      _ <- TextOptions.checkNames(scan.relation.options, "wholeText encoding lineSep")
      _ <- refuseIf(options.wholeText, "the option wholeText is not supported")
    } yield TextScan.newBuilder().setFormat(TextScan.Format.FORMAT_TEXT)
  }

  override def records(filters: Seq[Filter]): Records =
    new PlainRecords(options.lineSeparatorInRead, scan.requiredSchema)
}

private final class PlainRecords(lineSeparator: Option[Array[Byte]], required: StructType)
    extends Records(lineSeparator) {
  override def parser(file: PartitionedFile): RecordParser = (line, _) => {
    val value = UTF8String.fromBytes(line.getBytes, 0, line.getLength)
    Iterator.single(InternalRow.fromSeq(required.map(_ => value)))
  }
}

private object Lines {
  def decode(line: Text, charset: String = UTF_8.name): String =
    new String(line.getBytes, 0, line.getLength, charset)
}
