package org.apache.spark.sql.accel.exec.write

import java.io.OutputStream

import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapreduce.TaskAttemptContext
import org.apache.parquet.hadoop.ParquetOutputFormat
import org.apache.parquet.hadoop.util.HadoopOutputFile

import org.apache.spark.{SparkUpgradeException, TaskContext}
import org.apache.spark.internal.io.FileCommitProtocol
import org.apache.spark.shuffle.FetchFailedException
import org.apache.spark.sql.accel.shim.{Errors, WriteTasks}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.errors.QueryExecutionErrors.taskFailedWhileWritingRowsError
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Stores the Parquet files that one task's fragment encodes, by way of Spark's own write task.
 *
 * The fragment yields each file as a series of pieces. A piece is a row with the partition values,
 * a chunk of bytes, and a row count that is zero except in the file's last piece.
 *
 * Spark's `FileFormatWriter.executeTask` is given one dummy record for each file, holding only the
 * partition values, and a limit of one record per file. So Spark names, opens and tracks the files,
 * and commits or aborts, as it always does. A file's bytes are copied when Spark asks for the next
 * record. An error of the query is thus thrown from the iterator, as with ordinary rows, and Spark
 * decides whether to report it as a failure to write.
 *
 * @param sorted whether the rows come straight from a sort, which reads all its input first
 */
private[exec] final class EncodedFileWriter(
    job: WriteJobDescription,
    sorted: Boolean,
    batches: Iterator[ColumnarBatch]) {
  private val pieces = batches.flatMap(_.rowIterator().asScala).buffered
  private val bytesColumn = job.partitionColumns.size
  private var file: StoredFile = _
  private var rows = 0L

  def write(committer: FileCommitProtocol, trackerId: String): WriteTaskResult = {
    val task = TaskContext.get()
    val byFile = new WriteJobDescription(
      uuid = job.uuid,
      serializableHadoopConf = job.serializableHadoopConf,
      outputWriterFactory = Opener,
      allColumns = job.partitionColumns,
      dataColumns = Nil,
      partitionColumns = job.partitionColumns,
      bucketSpec = None,
      path = job.path,
      customPartitionLocations = job.customPartitionLocations,
      maxRecordsPerFile = 1,
      timeZoneId = job.timeZoneId,
      statsTrackers = job.statsTrackers
    )
    val (stage, partition) = (task.stageId(), task.partitionId())
    val attempt = task.taskAttemptId().toInt & Int.MaxValue
    awaitFirstPiece(partition)
    val result = FileFormatWriter
      .executeTask(byFile, trackerId, stage, partition, attempt, committer, Records, None)
    // Spark's trackers counted one record for each file. Replace that by the true number of rows.
    task.taskMetrics().outputMetrics.setRecordsWritten(rows)
    val stats = result.summary.stats.map(_.asInstanceOf[BasicWriteTaskStats].copy(numRows = rows))
    result.copy(summary = result.summary.copy(stats = stats))
  }

  /**
   * Runs the fragment up to its first piece, which takes a whole row group. Spark's task would ask
   * for that piece before it starts to write, and so would not report an error as it reports one in
   * the rows that it writes.
   */
  private def awaitFirstPiece(partition: Int): Unit = {
    // Except in partition 0, Spark too fetches its first row before it starts to write.
    val wraps = WriteTasks.wrapsAllErrors && !(sorted && partition != 0)
    try pieces.hasNext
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
        while (unfinished) {
          val piece = pieces.next()
          file.append(piece.getBinary(bytesColumn))
          val fileRows = piece.getLong(bytesColumn + 1)
          rows += fileRows
          unfinished = fileRows == 0
        }
        pieces.hasNext
      } catch { case AncientValue(e) => throw file.failure(e) }

    override def next(): InternalRow = {
      unfinished = true
      pieces.head
    }
  }

  private object Opener extends OutputWriterFactory {
    override def getFileExtension(context: TaskAttemptContext): String =
      job.outputWriterFactory.getFileExtension(context)

    /**
     * Opens the next file. With no rows, Spark's own writer makes the file that holds the schema.
     */
    override def newInstance(path: String, none: StructType, context: TaskAttemptContext) =
      if (pieces.hasNext) {
        val conf = context.getConfiguration
        val target = HadoopOutputFile.fromPath(new Path(path), conf)
        file = new StoredFile(path, target.create(ParquetOutputFormat.getLongBlockSize(conf)))
        file
      } else {
        val schema = DataTypeUtils.fromAttributes(job.dataColumns)
        job.outputWriterFactory.newInstance(path, schema, context)
      }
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

private[exec] final class StoredFile(name: String, out: OutputStream) extends OutputWriter {
  def append(bytes: Array[Byte]): Unit =
    try out.write(bytes)
    catch { case NonFatal(e) => throw failure(e) }

  /** What to throw from the task's iterator, for the user to see a failure to write this file. */
  def failure(cause: Throwable): Throwable =
    if (WriteTasks.wrapsAllErrors) cause else taskFailedWhileWritingRowsError(name, cause)

  override def write(record: InternalRow): Unit = ()
  override def path(): String = name
  override def close(): Unit = out.close()
}
