package org.apache.spark.sql.accel.table

import io.accel.proto.ParquetWrite

import org.apache.spark.sql.accel.exec.write.Pieces
import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, BoundReference, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateExpression,
  AggregateFunction,
  Complete
}
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.SparkPlan

/** One write to a table, as its format wants it done. The functions that it returns run in tasks. */
trait TableSink {

  /** Adds the operators that the rows pass before they are written, such as a constraint's check. */
  def prepare(rows: SparkPlan): SparkPlan = rows

  /** The columns by which each task's rows must be sorted, whichever writer gets them. */
  def requiredOrder(columns: Seq[Attribute]): Seq[Expression] = Nil

  /** What the native writer is to make of rows with these columns, or why it cannot write them. */
  private[accel] def layout(columns: Seq[Attribute]): Translated[FileLayout]

  /** The format's own writer of one task's rows. */
  def rowWriter(tasks: Int): Iterator[InternalRow] => WriterCommitMessage

  /**
   * Stores the files that the sidecar encodes in one task.
   *
   * @param sorted whether the rows come straight from a sort
   */
  private[accel] def fileWriter(sorted: Boolean): Pieces => WriterCommitMessage
}

/**
 * The files of a native write.
 *
 * @param stored the values of the files' columns
 * @param keys the partition values. A new file starts where they change.
 * @param sortsByKeys whether the rows must first be brought together by their keys
 * @param deletes the values that name a row to delete. A row in which the first is not null goes
 *   into no file: see `Pieces.withoutDeletes`.
 */
private[accel] final case class FileLayout(
    stored: Seq[Expression],
    keys: Seq[Expression],
    sortsByKeys: Boolean,
    statistics: FileStatistics,
    encoding: ParquetWrite,
    deletes: Seq[Expression] = Nil)

/**
 * What a table format records about each file, such as `count(*) - count(input[2])`.
 *
 * @param values expressions of aggregate functions, whose `BoundReference`s are the stored columns.
 *   The engine computes the functions, and the JVM the rest.
 * @param keys the number of the write's partition values
 */
private[accel] final class FileStatistics(values: Seq[Expression], keys: Int) extends Serializable {
  val calls: Seq[AggregateFunction] =
    values.flatMap(_.collect { case call: AggregateFunction => call }).distinct

  /** The calls, on the given attributes for the stored columns. */
  def over(columns: Seq[Attribute]): Seq[AggregateExpression] = calls.map { call =>
    val resolved = call.transform { case column: BoundReference => columns(column.ordinal) }
    AggregateExpression(resolved.asInstanceOf[AggregateFunction], Complete, isDistinct = false)
  }

  /** In a piece, the calls' results follow the keys, the bytes and the row count. */
  private val ofPiece = {
    val ordinals = calls.zipWithIndex.toMap
    values.map(_.transformDown { case call: AggregateFunction =>
      BoundReference(keys + 2 + ordinals(call), call.dataType, nullable = true)
    })
  }

  /** The values for a file, from its last piece. They may refer to the piece's memory. */
  def of(lastPiece: InternalRow): Seq[Any] = ofPiece.map(_.eval(lastPiece))
}
