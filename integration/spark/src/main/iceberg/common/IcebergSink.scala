package org.apache.spark.sql.accel.table.iceberg

import java.util.{Map => JavaMap}

import scala.jdk.CollectionConverters._

import org.apache.iceberg.{FileFormat, MetadataColumns, Schema, Table}
import org.apache.iceberg.encryption.PlaintextEncryptionManager
import org.apache.iceberg.spark.SparkSchemaUtil

import org.apache.spark.TaskContext
import org.apache.spark.sql.accel.exec.write.Pieces
import org.apache.spark.sql.accel.table.{FileLayout, TableSink}
import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.connector.write.{DeltaWrite, PhysicalWriteInfoImpl, WriterCommitMessage}
import org.apache.spark.sql.execution.datasources.v2.{V2ExistingTableWriteExec, WritingSparkTask}
import org.apache.spark.sql.types.DataType

/** A write to an Iceberg table, with the settings of the `SparkWrite` in Spark's node `op`. */
private final class IcebergSink(op: V2ExistingTableWriteExec) extends TableSink {
  private def setting[T](name: String): T = Internals.field[T](op.write, name)

  private lazy val table = setting[Table]("table")
  private lazy val schema = setting[Schema]("writeSchema")
  private lazy val spec = table.specs.get(setting[Int]("outputSpecId"))
  private lazy val fansOut = setting[Boolean]("useFanoutWriter")
  private lazy val metrics = new FileMetrics(schema, table, spec.fields.size)

  /** Whether this is a merge-on-read change, whose rows are a mixture of deletes and inserts. */
  def writesDeletes: Boolean = op.write.isInstanceOf[DeltaWrite]

  override def layout(columns: Seq[Attribute]): Translated[FileLayout] = for {
    _ <- refuseIf(
      writesDeletes,
      "Iceberg's own writer writes the changed rows of a merge-on-read table")
    _ <- refuseIf(
      !Internals.named("SparkWrite").isInstance(op.write) || !DataFiles.links,
      s"Iceberg's ${op.write.getClass.getSimpleName} is not supported")
    format = setting[FileFormat]("format")
    _ <- refuseIf(
      format != FileFormat.PARQUET,
      s"the table's files are written in the format $format")
    _ <- refuseIf(
      !table.encryption.isInstanceOf[PlaintextEncryptionManager],
      "encrypted Iceberg tables are not supported")
    _ <- IcebergTypes.check(schema.asStruct)
    stored = WrittenRows.values(op, columns, schema.findField(MetadataColumns.ROW_ID.name) != null)
    _ <- refuseIf(
      !hasTypesOfSchema(stored),
      "the rows do not have exactly the types of the table's columns")
    properties = table.properties.asScala.toMap ++ setting[JavaMap[String, String]](
      "writeProperties").asScala
    encoding <- ParquetProperties.encoding(schema, properties)
    keys <- each(spec.fields.asScala) { field =>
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
    sortsByKeys = fansOut && keys.nonEmpty,
    metrics.statistics,
    encoding.setFileBytes(setting[Long]("targetFileSize")).build()
  )

  private def hasTypesOfSchema(stored: Seq[Expression]): Boolean =
    stored.corresponds(SparkSchemaUtil.convert(schema)) { (value, field) =>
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
    val (writers, ofFiles, clustered) = (factory(tasks = 1), metrics, !fansOut)
    pieces => new DataFiles(writers, ofFiles, clustered).store(pieces)
  }

  override def toString: String = op.write.toString
}
