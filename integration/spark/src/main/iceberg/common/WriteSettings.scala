package org.apache.spark.sql.accel.table.iceberg

import java.util.{Map => JavaMap}

import scala.jdk.CollectionConverters._

import org.apache.iceberg.{FileFormat, PartitionSpec, Schema, Table}

import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.connector.write.Write

/**
 * What Iceberg has decided about the data files of one write.
 *
 * @param schema null if the write only deletes
 * @param operationId the part of the files' names that is the same in all tasks
 */
private final case class WriteSettings(
    table: Table,
    schema: Schema,
    spec: PartitionSpec,
    format: FileFormat,
    fileBytes: Long,
    fansOut: Boolean,
    properties: Map[String, String],
    operationId: String)

private object WriteSettings {
  import Internals.field

  def of(write: Write): Translated[WriteSettings] = {
    lazy val table = field[Table](write, "table")
    def properties = table.properties.asScala.toMap ++
      field[JavaMap[String, String]](write, "writeProperties").asScala
    if (Internals.named("SparkWrite").isInstance(write) && DataFiles.links) {
      Right(
        WriteSettings(
          table,
          field[Schema](write, "writeSchema"),
          table.specs.get(field[Int](write, "outputSpecId")),
          field[FileFormat](write, "format"),
          field[Long](write, "targetFileSize"),
          field[Boolean](write, "useFanoutWriter"),
          properties,
          s"${field[String](write, "queryId")}-0"
        ))
    } else if (Internals.isOneOf(write, "SparkPositionDeltaWrite") && DataFiles.links &&
      PositionDeletes.links) {
      val context = field[AnyRef](write, "context")
      Right(
        WriteSettings(
          table,
          field[Schema](context, "dataSchema"),
          table.spec,
          field[FileFormat](context, "dataFileFormat"),
          field[Long](context, "targetDataFileSize"),
          field[Boolean](context, "useFanoutWriter"),
          properties,
          field[String](context, "queryId")
        ))
    } else Left(s"Iceberg's ${write.getClass.getSimpleName} is not supported")
  }
}
