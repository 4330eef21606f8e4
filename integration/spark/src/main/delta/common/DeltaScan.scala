package org.apache.spark.sql.accel.table.delta

import java.nio.ByteBuffer

import io.accel.proto.Split
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path

import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.accel.exec.scan.{FileDeletes, FileScan}
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.delta.{DeltaParquetFileFormat, RowIndexFilterType}
import org.apache.spark.sql.delta.DeltaParquetFileFormat._
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor
import org.apache.spark.sql.delta.deletionvectors._
import org.apache.spark.sql.delta.sources.DeltaSQLConf.DELETION_VECTORS_USE_METADATA_ROW_INDEX
import org.apache.spark.sql.delta.storage.dv.HadoopFileSystemDVStore
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.{ByteType, StructType}

/**
 * The scan of a Delta table. Delta has already replayed the log and skipped files.
 *
 * If the table has deletion vectors, Delta has also added a column that says whether a row is
 * deleted, and a filter on that column. The engine drops the deleted rows as it reads, so its
 * column is always 0. Delta's reader, for a split that is handed back, leaves them to the filter.
 */
private final class DeltaScan(scan: FileSourceScanExec, format: DeltaParquetFileFormat)
    extends FileScan(scan) {
  private val isDeleted = scan.requiredSchema.getFieldIndex(IS_ROW_DELETED_COLUMN_NAME)

  override protected def checkFormat: Translated[Unit] = for {
    _ <- TableFeatures.checkRead(format.protocol)
    _ <- refuseIf(
      !format.optimizationsEnabled || scan.requiredSchema.exists(_.name == ROW_INDEX_COLUMN_NAME),
      s"the native Parquet reader does not support ${DELETION_VECTORS_USE_METADATA_ROW_INDEX.key}=false"
    )
    _ <- refuseIf(
      isDeleted.isDefined && !scan.dataFilters.exists(DeltaFormat.dropsDeletedRows),
      "the query reads a Delta table's deleted rows")
  } yield ()

  override protected def storedSchema: StructType = format.prepareSchemaForRead(scan.requiredSchema)

  override protected def deletes: Option[FileDeletes] =
    isDeleted.map(new DeletionVectors(format.tablePath, _))
}

/** @param column the position of the column that says whether a row is deleted */
private final class DeletionVectors(table: Option[String], column: Int) extends FileDeletes {

  /** The change feed reads just the rows that a commit deleted, with `IF_NOT_CONTAINED`. */
  override def describe(file: PartitionedFile, split: Split.Builder): Unit = {
    val values = file.otherConstantMetadataColumnValues
    split.putOverrides(column, Literals.ofSupportedType(0.toByte, ByteType))
    split.setMarks(values.get(FILE_ROW_INDEX_FILTER_TYPE) match {
      case None if !values.contains(FILE_ROW_INDEX_FILTER_ID_ENCODED) => Split.Marks.MARKS_NONE
      case Some(RowIndexFilterType.IF_CONTAINED) => Split.Marks.MARKS_DROP
      case Some(RowIndexFilterType.IF_NOT_CONTAINED) => Split.Marks.MARKS_KEEP
      case other =>
        throw new IllegalStateException(s"A deletion vector has the filter type $other.")
    })
  }

  override def load(file: PartitionedFile, conf: Configuration): ByteBuffer = {
    val encoded = file.otherConstantMetadataColumnValues(FILE_ROW_INDEX_FILTER_ID_ENCODED)
    val vector = DeletionVectorDescriptor.deserializeFromBase64(encoded.asInstanceOf[String])
    val rows =
      if (vector.cardinality == 0) new RoaringBitmapArray
      else StoredBitmap.create(vector, new Path(table.get)).load(new HadoopFileSystemDVStore(conf))
    // Delta's form of the bitmap starts with a magic number.
    val bytes = rows.serializeAsByteArray(RoaringBitmapArrayFormat.Portable)
    ByteBuffer.wrap(bytes, Integer.BYTES, bytes.length - Integer.BYTES)
  }
}
