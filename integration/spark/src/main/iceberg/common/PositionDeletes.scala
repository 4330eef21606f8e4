package org.apache.spark.sql.accel.table.iceberg

import scala.util.Try

import org.apache.iceberg.{DataFile, DeleteFile}
import org.apache.iceberg.io.WriteResult

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.exec.write.Pieces
import org.apache.spark.sql.catalyst.ProjectingInternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, EqualTo, Expression, If, Literal}
import org.apache.spark.sql.catalyst.util.RowDeltaUtils.DELETE_OPERATION
import org.apache.spark.sql.catalyst.util.WriteDeltaProjections
import org.apache.spark.sql.connector.write.{DeltaWriterFactory, WriterCommitMessage}
import org.apache.spark.sql.types.BooleanType
import org.apache.spark.util.Utils

/**
 * The deletes of a merge-on-read change. Its rows are deletes and inserts, told apart by their first
 * column. The engine encodes the inserts, and passes the deletes on to Iceberg's own writer, which
 * makes delete files or deletion vectors of them.
 */
private final class PositionDeletes(projections: WriteDeltaProjections) extends Serializable {
  private val ofId = projections.rowIdProjection
  private val ofMetadata = projections.metadataProjection.get

  /** The values that name a row to delete, given the columns of the write's input. */
  def values(columns: Seq[Attribute]): Seq[Expression] = {
    val isDelete = EqualTo(columns.head, Literal(DELETE_OPERATION))
    If(isDelete, Literal.TrueLiteral, Literal(null, BooleanType)) +:
      (ofId.colOrdinals ++ ofMetadata.colOrdinals).map(columns)
  }

  /** Stores one task's data files and its deletes. If either fails, neither is left behind. */
  def store(pieces: Pieces, writers: DeltaWriterFactory, data: DataFiles): WriterCommitMessage = {
    val task = TaskContext.get()
    val writer = writers.createWriter(task.partitionId(), task.taskAttemptId())
    // The values are the last columns of a row, whose width the first delete shows.
    var id, metadata: ProjectingInternalRow = null
    val files = pieces.withoutDeletes { row =>
      if (id == null) {
        val start = row.numFields - ofMetadata.numFields
        id = ProjectingInternalRow(ofId.schema, start - ofId.numFields until start)
        metadata = ProjectingInternalRow(ofMetadata.schema, start until row.numFields)
      }
      id.project(row)
      metadata.project(row)
      writer.delete(metadata, id)
    }
    Utils.tryWithSafeFinallyAndFailureCallbacks {
      data.store(files)(PositionDeletes.combine(_, writer.commit()))
    }(catchBlock = writer.abort(), finallyBlock = writer.close())
  }
}

private object PositionDeletes {
  private lazy val TaskCommit =
    Internals.constructor("SparkPositionDeltaWrite$DeltaTaskCommit", classOf[WriteResult])

  private val Parts = Seq("deleteFiles", "rewrittenDeleteFiles", "referencedDataFiles")

  /** Whether a task's commit message has exactly the parts that `combine` knows. */
  lazy val links: Boolean =
    Try(TaskCommit.getDeclaringClass.getDeclaredFields.map(_.getName).toSet).toOption
      .contains(Parts.toSet + "dataFiles")

  private def combine(data: Array[DataFile], deletes: WriterCommitMessage): WriterCommitMessage = {
    def part[T](name: String) = Internals.field[Array[T]](deletes, name).toSeq
    val result = WriteResult
      .builder()
      .addDataFiles(data.toSeq: _*)
      .addDeleteFiles(part[DeleteFile]("deleteFiles"): _*)
      .addRewrittenDeleteFiles(part[DeleteFile]("rewrittenDeleteFiles"): _*)
      .addReferencedDataFiles(part[CharSequence]("referencedDataFiles"): _*)
    TaskCommit.newInstance(result.build()).asInstanceOf[WriterCommitMessage]
  }
}
