package org.apache.spark.sql.accel.exec.write

import java.io.OutputStream

import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapreduce.TaskAttemptContext

import org.apache.spark.{SparkUpgradeException, TaskContext}
import org.apache.spark.shuffle.FetchFailedException
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.AttributeReference
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.errors.QueryExecutionErrors.taskFailedWhileWritingRowsError
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.types.{IntegerType, StructType}

/**
 * Stores the files that one task's fragment encodes, by way of Spark's own write task.
 *
 * Spark's `FileFormatWriter.executeTask` is given one dummy record for each file, holding only the
 * partition values and the bucket, and a limit of one record per file. So Spark names, opens and tracks the files,
 * and commits or aborts, as it always does. A file's bytes are copied when Spark asks for the next
 * record. An error of the query is thus thrown from the iterator, as with ordinary rows, and Spark
 * decides whether to report it as a failure to write.
 *
 * @param sorted whether the rows come straight from a sort, which reads all its input first
 * @param wrapsAllErrors whether the task reports the errors of its query too as TASK_WRITE_FAILED
 * @param stored is given the path and the last piece of each file
 */
private[accel] final class EncodedFileWriter(
    job: WriteJobDescription,
    sorted: Boolean,
    wrapsAllErrors: Boolean,
    pieces: Pieces,
    opener: FileOpener,
    stored: (String, InternalRow) => Unit = (_, _) => ()) {
  private var file: StoredFile = _
  private var rows = 0L

  /** Whether the task has no rows to write. */
  def isEmpty: Boolean = !awaitFirstPiece()

  /** Runs the task. Its result has the statistics of the job's `BasicWriteJobStatsTracker`s. */
  def write(executeTask: EncodedFileWriter.Task): WriteTaskResult = {
    val task = TaskContext.get()
    val bucket = job.bucketSpec.map(_ => AttributeReference("bucket", IntegerType)()).toSeq
    val byFile = new WriteJobDescription(
      uuid = job.uuid,
      serializableHadoopConf = job.serializableHadoopConf,
      outputWriterFactory = Opener,
      allColumns = job.partitionColumns ++ bucket,
      dataColumns = bucket,
      partitionColumns = job.partitionColumns,
      bucketSpec = job.bucketSpec.map(_.copy(bucketIdExpression = bucket.head)),
      path = job.path,
      customPartitionLocations = job.customPartitionLocations,
      maxRecordsPerFile = 1,
      timeZoneId = job.timeZoneId,
      statsTrackers = job.statsTrackers.filter(_.isInstanceOf[BasicWriteJobStatsTracker])
    )
    awaitFirstPiece()
    val result = EncodedFileWriter.run(executeTask, byFile, Records)
    // Spark's trackers counted one record for each file. Replace that by the true number of rows.
    task.taskMetrics().outputMetrics.setRecordsWritten(rows)
    val stats = result.summary.stats.map(_.asInstanceOf[BasicWriteTaskStats].copy(numRows = rows))
    result.copy(summary = result.summary.copy(stats = stats))
  }

  /**
   * Runs the fragment up to its first piece, which takes a whole row group. Spark's task would ask
   * for that piece before it starts to write, and so would not report an error as it reports one in
   * the rows that it writes. Returns false if there is no piece.
   */
  private def awaitFirstPiece(): Boolean = {
    // Except in partition 0, Spark too fetches its first row before it starts to write.
    val wraps = wrapsAllErrors && !(sorted && TaskContext.getPartitionId() != 0)
    try pieces.hasFile
    catch {
      case AncientValue(e) => throw taskFailedWhileWritingRowsError(job.path, e)
      case e: FetchFailedException => throw e
      case e: Throwable if wraps => throw taskFailedWhileWritingRowsError(job.path, e)
    }
  }

  private object Records extends Iterator[InternalRow] {
    private var unfinished = false

    override def hasNext: Boolean =
      try {
        if (unfinished) {
          unfinished = false
          val last = pieces.copyFile(file.append)
          rows += pieces.rowCount(last)
          stored(file.path(), last)
        }
        pieces.hasFile
      } catch { case AncientValue(e) => throw file.failure(e) }

    override def next(): InternalRow = {
      unfinished = true
      pieces.first
    }
  }

  private object Opener extends OutputWriterFactory {
    override def getFileExtension(context: TaskAttemptContext): String =
      job.outputWriterFactory.getFileExtension(context)

    /**
     * Opens the next file. With no rows, Spark's own writer makes the file that holds the schema.
     */
    override def newInstance(path: String, none: StructType, context: TaskAttemptContext) =
      if (pieces.hasFile) {
        file = new StoredFile(path, opener.create(new Path(path), context), wrapsAllErrors)
        file
      } else {
        val schema = DataTypeUtils.fromAttributes(job.dataColumns)
        job.outputWriterFactory.newInstance(path, schema, context)
      }
  }
}

private[accel] object EncodedFileWriter {

  /** Spark's `executeTask`, of a job, a stage, a partition, an attempt and the records. */
  type Task = (WriteJobDescription, Int, Int, Int, Iterator[InternalRow]) => WriteTaskResult

  def run(
      executeTask: Task,
      job: WriteJobDescription,
      records: Iterator[InternalRow]): WriteTaskResult = {
    val task = TaskContext.get()
    val attempt = task.taskAttemptId().toInt & Int.MaxValue
    executeTask(job, task.stageId(), task.partitionId(), attempt, records)
  }
}

/** Matches the sidecar's error for a value that the rebase mode rejects, and gives Spark's own. */
private object AncientValue {
  private val Condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.WRITE_ANCIENT_DATETIME"

  def unapply(error: Throwable): Option[Throwable] = error match {
    case e: SparkUpgradeException if Errors.condition(e) == Condition =>
      Some(DataSourceUtils.newRebaseExceptionInWrite(e.getMessageParameters.get("format")))
    case _ => None
  }
}

private[exec] final class StoredFile(name: String, out: OutputStream, taskWrapsErrors: Boolean)
    extends OutputWriter {
  def append(bytes: Array[Byte]): Unit =
    try out.write(bytes)
    catch { case NonFatal(e) => throw failure(e) }

  /** What to throw from the task's iterator, for the user to see a failure to write this file. */
  def failure(cause: Throwable): Throwable =
    if (taskWrapsErrors) cause else taskFailedWhileWritingRowsError(name, cause)

  override def write(record: InternalRow): Unit = ()
  override def path(): String = name
  override def close(): Unit = out.close()
}
