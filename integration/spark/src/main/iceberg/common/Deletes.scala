package org.apache.spark.sql.accel.table.iceberg

import java.nio.ByteBuffer
import java.util.Collections
import java.util.function.Supplier

import scala.jdk.CollectionConverters._

import io.accel.proto.Split.Marks
import org.apache.iceberg.{DeleteFile, FileContent, FileScanTask, MetadataColumns}
import org.apache.iceberg.data.BaseDeleteLoader
import org.apache.iceberg.deletes.{PositionDeleteIndex, Deletes => IcebergDeletes}
import org.apache.iceberg.encryption.EncryptingFileIO
import org.apache.iceberg.expressions.Binder
import org.apache.iceberg.io.CloseableIterable
import org.apache.iceberg.spark.SparkExecutorCache
import org.apache.iceberg.types.TypeUtil

/**
 * Turns the deletes of a task into one bitmap, with Iceberg's own code.
 *
 * Position deletes and deletion vectors give the rows to drop. With equality deletes, Iceberg's
 * reader goes through the key columns, and gives the rows to keep. The engine reads the rest.
 */
private object Deletes {
  def marks(task: FileScanTask): Marks =
    if (task.deletes.isEmpty) Marks.MARKS_NONE
    else if (task.deletes.asScala.forall(_.content == FileContent.POSITION_DELETES))
      Marks.MARKS_DROP
    else Marks.MARKS_KEEP

  def load(files: TaskFiles, layout: ScanLayout): ByteBuffer = {
    val rows =
      if (marks(files.task) == Marks.MARKS_KEEP) liveRows(files, layout)
      else new Loader(files).loadPositionDeletes(files.task.deletes, files.task.file.location)
    // Iceberg's form of the bitmap starts with a length and a magic number, and ends in a checksum.
    val bytes = rows.serialize()
    bytes.position(2 * Integer.BYTES).limit(bytes.limit() - Integer.BYTES)
  }

  /** The reader skips row groups by the task's filter, so it must be given the filter's columns. */
  private def liveRows(files: TaskFiles, layout: ScanLayout): PositionDeleteIndex = {
    val filter = Collections.singletonList(files.task.residual)
    val ids = Binder.boundReferences(layout.projection.asStruct, filter, files.isCaseSensitive)
    val position = MetadataColumns.ROW_POSITION
    val columns =
      TypeUtil.select(layout.projection, (ids.asScala.toSet + Int.box(position.fieldId)).asJava)
    val ordinal = columns.columns.asScala.indexWhere(_.fieldId == position.fieldId)
    val positions =
      TaskFiles.rows(files.read(columns, Nil)).map(row => Long.box(row.getLong(ordinal)))
    val once: java.lang.Iterable[java.lang.Long] = () => positions.asJava
    IcebergDeletes.toPositionIndex(CloseableIterable.withNoopClose(once))
  }

  /** Shares a delete file that covers several data files through Iceberg's cache, as its reader does. */
  private final class Loader(files: TaskFiles)
      extends BaseDeleteLoader((file: DeleteFile) =>
        EncryptingFileIO.combine(files.io, files.table.encryption).newInputFile(file)) {
    private val cache = Option(SparkExecutorCache.getOrCreate()).filter(_ => files.cachesDeletes)

    override protected def canCache(size: Long): Boolean = cache.exists(size < _.maxEntrySize)

    override protected def getOrLoad[V](key: String, load: Supplier[V], size: Long): V =
      cache.get.getOrLoad(files.table.name, key, load, size)
  }
}
