package org.apache.spark.sql.accel.exec.scan.text

import java.util.Locale

import scala.util.control.NonFatal

import io.accel.proto.Split
import org.apache.hadoop.io.Text
import org.apache.hadoop.io.compress.CompressionCodecFactory
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.internal.Logging
import org.apache.spark.sql.accel.boundary.Source
import org.apache.spark.sql.accel.exec.scan.{FileSplits, ListedFiles}
import org.apache.spark.sql.accel.runtime.{ScanSplit, TextSplit}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types._
import org.apache.spark.util.SerializableConfiguration

/**
 * Lists the splits of a task of a [[TextFileScan]].
 *
 * @param skipsDamage whether Spark may drop the rest of a damaged file. The JVM then reads the
 *   lines, since Hadoop's buffering decides how many come before the damage.
 */
private final class TextSplits(
    files: ListedFiles,
    records: Records,
    skipsDamage: Boolean,
    hadoopConf: Broadcast[SerializableConfiguration])
    extends FileSplits(files, None, Some(hadoopConf))
    with Logging {
  @transient private lazy val codecs = new CompressionCodecFactory(conf)

  private def needsHostLines(file: PartitionedFile): Boolean = {
    val name = file.toPath.getName.toLowerCase(Locale.ROOT)
    skipsDamage || !records.hasOrdinaryLines || codecs.getCodec(file.toPath) != null ||
    TextSplits.CompressedEndings.exists(name.endsWith) ||
    conf.getInt(LineRecordReader.MAX_LINE_LENGTH, Int.MaxValue) != Int.MaxValue
  }

  override protected def splitOf(
      file: PartitionedFile,
      partition: Int,
      context: TaskContext): ScanSplit = new FileSplit(file, partition, context) with TextSplit {

    override def describe: Split =
      super.describe.toBuilder.setHostLines(needsHostLines(file)).build()

    override def resume(from: Long): Source = {
      val marked = file.otherConstantMetadataColumnValues + (TextSplits.From -> from)
      val rows = rowsOf(file.copy(otherConstantMetadataColumnValues = marked))
      if (from > 0 && rows.iterator.hasNext) rows.iterator.next()
      rows
    }

    override def lines(): Source = {
      lazy val all = records.lines(file, conf)
      var failed = false
      def next(): Option[InternalRow] =
        try if (!failed && all.hasNext) Some(InternalRow(all.next().copyBytes())) else None
        catch {
          case NonFatal(e) =>
            logInfo("Accel could not read a file, so Spark's own reader takes it over.", e)
            failed = true
            Some(InternalRow(null))
        }
      Source.Rows(Seq(BinaryType), Iterator.continually(next()).takeWhile(_.isDefined).map(_.get))
    }

    override def parser: Expression = {
      val stored = files.columns.types.dropRight(files.constants.size)
      ParseRecord(records.parser(file), StructType(stored.map(StructField("", _))))
    }
  }
}

private object TextSplits {

  /** The key under which a `PartitionedFile` says where to resume. */
  private val From = "accel.resume"

  /** From 4.1 on, Spark also decompresses these, in any case, though Hadoop does not. */
  private val CompressedEndings = Seq(".gz", ".gzip", ".zst", ".zstd")

  /**
   * Reads a split with `whole`, unless it is to be resumed. `schema` is that of the results.
   *
   * A resumed split starts with an extra copy of its first row, for the caller to drop. That is
   * because Spark 3.5 reports a failure in another way if it comes before a split's first row.
   */
  def reader(
      whole: PartitionedFile => Iterator[InternalRow],
      records: Records,
      schema: StructType,
      conf: Broadcast[SerializableConfiguration]): PartitionedFile => Iterator[InternalRow] =
    file =>
      file.otherConstantMetadataColumnValues.get(From) match {
        case Some(from: Long) if from > 0 =>
          val (toUnsafe, joined) = (UnsafeProjection.create(schema), new JoinedRow)
          def rest = records.rest(file, conf.value.value, from)
          whole(file).take(1) ++ rest.map(row => toUnsafe(joined(row, file.partitionValues)))
        case _ => whole(file)
      }
}

/** The expression that `TextSplit.parser` describes. It never leaves its task. */
private final case class ParseRecord(
    parser: RecordParser,
    row: StructType,
    left: Expression = BoundReference(0, BinaryType, nullable = true),
    right: Expression = BoundReference(1, BooleanType, nullable = true))
    extends BinaryExpression
    with CodegenFallback {
  override def dataType: DataType = ArrayType(row)

  override protected def nullSafeEval(record: Any, isFirst: Any): Any = {
    val rows = parser(new Text(record.asInstanceOf[Array[Byte]]), isFirst.asInstanceOf[Boolean])
    new GenericArrayData(rows.map(_.copy()).toArray[Any])
  }

  override protected def withNewChildrenInternal(left: Expression, right: Expression): Expression =
    copy(left = left, right = right)
}
