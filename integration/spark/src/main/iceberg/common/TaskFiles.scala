package org.apache.spark.sql.accel.table.iceberg

import java.util.Collections

import scala.jdk.CollectionConverters._

import org.apache.iceberg.{BaseScanTaskGroup, FileScanTask, Schema, SchemaParser, Table}
import org.apache.iceberg.io.{FileIO, InputFile}

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.accel.boundary.Source
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.types.DataType

/**
 * Opens the files of one of Iceberg's tasks, as Iceberg would.
 *
 * @param group the `SparkInputPartition` that has the task
 */
private final class TaskFiles(
    group: InputPartition,
    val task: FileScanTask,
    readers: PartitionReaderFactory,
    context: TaskContext) {

  lazy val table: Table = Internals.field[Broadcast[Table]](group, "tableBroadcast").value

  /** Since Iceberg 1.11 a scan may have credentials of its own. */
  lazy val io: FileIO =
    Internals.optionalField[Broadcast[FileIO]](group, "fileIOBroadcast").fold(table.io)(_.value)

  lazy val data: InputFile = io.newInputFile(task.file.location, task.file.fileSizeInBytes)

  def isCaseSensitive: Boolean = Internals.field[Boolean](group, "caseSensitive")
  def cachesDeletes: Boolean = Internals.field[Boolean](group, "cacheDeleteFilesOnExecutors")

  /** Has Iceberg's own reader read these columns of this task alone. It applies all deletes. */
  def read(columns: Schema, types: Seq[DataType]): Source = {
    val arguments = TaskFiles.Fields.map { field =>
      if (field.getName == "taskGroup") new BaseScanTaskGroup(Collections.singletonList(task))
      else if (TaskFiles.isSchema(field.getName)) SchemaParser.toJson(columns)
      else field.get(group)
    }
    val alone = TaskFiles.Constructor.newInstance(arguments: _*).asInstanceOf[InputPartition]
    if (readers.supportColumnarReads(alone))
      Source.Batches(types, new Items(readers.createColumnarReader(alone)))
    else Source.Rows(types, new Items(readers.createReader(alone)))
  }

  private final class Items[T](reader: PartitionReader[T]) extends Iterator[T] with AutoCloseable {
    private var isReady = false
    private var isOpen = true
    context.addTaskCompletionListener[Unit](_ => close())

    override def hasNext: Boolean = {
      if (!isReady && isOpen) isReady = reader.next()
      if (!isReady) close()
      isReady
    }

    override def next(): T = {
      if (!hasNext) throw new NoSuchElementException
      isReady = false
      reader.get()
    }

    override def close(): Unit = if (isOpen) {
      isOpen = false
      reader.close()
    }
  }
}

private object TaskFiles {

  /** In every known release, a partition's constructor takes the values of its first fields. */
  private lazy val Constructor = Internals.named("SparkInputPartition").getDeclaredConstructors.head
  private lazy val Fields = {
    val fields = Constructor.getDeclaringClass.getDeclaredFields.take(Constructor.getParameterCount)
    (Constructor +: fields.toSeq).foreach(_.setAccessible(true))
    fields.toSeq
  }

  private val isSchema = Set("projectionString", "expectedSchemaString")
  private val Used =
    Set("taskGroup", "tableBroadcast", "caseSensitive", "cacheDeleteFilesOnExecutors")

  lazy val checkLinkage: Translated[Unit] = {
    val names = Fields.map(_.getName)
    refuseIf(
      Fields.map(_.getType) != Constructor.getParameterTypes.toSeq ||
        !Used.forall(names.contains) || !names.exists(isSchema),
      "this build of Iceberg describes its tasks in a way that Accel does not know"
    )
  }

  def rows(source: Source): Iterator[InternalRow] = source match {
    case Source.Rows(_, rows) => rows
    case Source.Batches(_, batches) => batches.flatMap(_.rowIterator().asScala)
    case _: Source.Parcels => throw new IllegalArgumentException("A scan yields rows or batches.")
  }
}
