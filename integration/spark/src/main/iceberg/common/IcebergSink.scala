package org.apache.spark.sql.accel.table.iceberg

import scala.jdk.CollectionConverters._

import org.apache.iceberg.{FileFormat, MetadataColumns}
import org.apache.iceberg.encryption.PlaintextEncryptionManager
import org.apache.iceberg.spark.SparkSchemaUtil

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.exec.write.Pieces
import org.apache.spark.sql.accel.table.{FileLayout, TableSink}
import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.execution.datasources.v2._
import org.apache.spark.sql.types.DataType

/** A write to an Iceberg table, in place of Spark's node `op`. */
private final class IcebergSink(op: V2ExistingTableWriteExec) extends TableSink {
  private lazy val known = WriteSettings.of(op.write)
  private lazy val settings = known.toOption.get
  private lazy val metrics =
    new FileMetrics(settings.schema, settings.table, settings.spec.fields.size)

  private val change = Some(op).collect { case write: WriteDeltaExec => write.projections }
  private lazy val deletes = change.map(new PositionDeletes(_))

  /** Whether this is a merge-on-read change that adds no rows, and so has no data files. */
  def onlyDeletes: Boolean = change.exists(_.rowProjection.isEmpty)

  override def layout(columns: Seq[Attribute]): Translated[FileLayout] = for {
    _ <- refuseIf(onlyDeletes, "Iceberg's own writer writes the deletes of a merge-on-read table")
    _ <- known
    _ <- refuseIf(
      settings.format != FileFormat.PARQUET,
      s"the table's files are written in the format ${settings.format}")
    _ <- refuseIf(
      !settings.table.encryption.isInstanceOf[PlaintextEncryptionManager],
      "encrypted Iceberg tables are not supported")
    schema = settings.schema
    _ <- IcebergTypes.check(schema.asStruct)
    stored = WrittenRows.values(op, columns, schema.findField(MetadataColumns.ROW_ID.name) != null)
    _ <- refuseIf(
      !hasTypesOfSchema(stored),
      "the rows do not have exactly the types of the table's columns")
    encoding <- ParquetProperties.encoding(schema, settings.properties)
    keys <- each(settings.spec.fields.asScala) { field =>
      Leaves
        .of(schema, stored)
        .get(field.sourceId)
        .toRight("the rows lack a partition's source column")
        .flatMap(Transforms.of(field, _))
    }
  } yield FileLayout(
    stored,
    keys,
    // Iceberg's fan-out writer keeps a file open for each partition. A stable sort gives the same files.
    sortsByKeys = settings.fansOut && keys.nonEmpty,
    metrics.statistics,
    encoding.setFileBytes(settings.fileBytes).build(),
    deletes.toSeq.flatMap(_.values(columns))
  )

  private def hasTypesOfSchema(stored: Seq[Expression]): Boolean =
    stored.corresponds(SparkSchemaUtil.convert(settings.schema)) { (value, field) =>
      DataType.equalsStructurally(value.dataType, field.dataType, ignoreNullability = true)
    }

  private def factory(tasks: Int) =
    op.write.toBatch.createBatchWriterFactory(PhysicalWriteInfoImpl(tasks))

  override def rowWriter(tasks: Int): Iterator[InternalRow] => WriterCommitMessage = {
    val task: WritingSparkTask[_] = op.writingTask
    val writers = factory(tasks)
    task
      .run(writers, TaskContext.get(), _, useCommitCoordinator = false, Map.empty)
      .writerCommitMessage
  }

  override def fileWriter(sorted: Boolean): Pieces => WriterCommitMessage = {
    val (writers, ofFiles, ofDeletes) = (factory(tasks = 1), metrics, deletes)
    val (spec, operation, fansOut) = (settings.spec.specId, settings.operationId, settings.fansOut)
    pieces => {
      val files = new DataFiles(writers, spec, operation, ofFiles, clustered = !fansOut)
      ofDeletes.fold(files.store(pieces)(DataFiles.commitMessage)) {
        _.store(pieces, writers.asInstanceOf[DeltaWriterFactory], files)
      }
    }
  }

  override def toString: String = op.write.toString
}
