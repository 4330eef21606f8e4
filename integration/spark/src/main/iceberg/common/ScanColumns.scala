package org.apache.spark.sql.accel.table.iceberg

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.{IcebergRules, ParquetScan}
import org.apache.iceberg.{MetadataColumns, Schema, Table, TableProperties}
import org.apache.iceberg.mapping.NameMappingParser
import org.apache.iceberg.spark.SparkUtil
import org.apache.iceberg.types.Types.NestedField

import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.accel.exec.scan.ScanDescription
import org.apache.spark.sql.accel.translate.{each, refuseIf, Translated}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME
import org.apache.spark.sql.types.{DataType, LongType}

/**
 * What a task needs to know about the columns of an Iceberg scan.
 *
 * @param projection the columns that Iceberg's own reader is asked for: the scan's, and `_pos`
 * @param types their types in Spark
 * @param outputs how many of them the scan outputs
 * @param hasLineage whether the engine reads two constants after them, for row lineage
 */
private final case class ScanLayout(
    projection: Schema,
    types: Seq[DataType],
    outputs: Int,
    hasLineage: Boolean)

/**
 * Maps the columns of an Iceberg scan to those of the engine's.
 *
 * `_pos` is the engine's row index. `_file`, `_spec_id`, `_partition` and the columns of identity
 * partitions get their values from each split. The two columns of row lineage are stored only in
 * the rows that have been rewritten, and other rows inherit them from their file.
 */
private final class ScanColumns(projection: Schema, output: Seq[Attribute], table: Table) {
  import ScanColumns._

  private val fields = projection.columns.asScala.toVector
  private val hasLineage = fields.exists(field => Lineage.contains(field.fieldId))
  private val position =
    Option.unless(fields.exists(_.fieldId == Position))(AttributeReference("_pos", LongType)())
  private val withPosition = fields ++ position.map(_ => MetadataColumns.ROW_POSITION)

  def layout: ScanLayout = ScanLayout(
    new Schema(withPosition.asJava),
    (output ++ position).map(_.dataType),
    output.size,
    hasLineage)

  def describe: Translated[ScanDescription] = {
    val read = if (hasLineage) withPosition else fields
    val stored = (output ++ position).take(read.size)
    val named = stored.lazyZip(read).map { (column, field) =>
      if (field.fieldId == Position) column.withName(ROW_INDEX_TEMPORARY_COLUMN_NAME) else column
    }
    val ofFile =
      if (hasLineage) Lineage.map(_ => AttributeReference("inherited", LongType)()) else Nil
    for {
      _ <- refuseIf(
        fields.size != output.size,
        "the scan's columns are not those of Iceberg's plan")
      _ <- each(fields)(check)
      options <- options(read, stored)
    } yield ScanDescription(
      DataTypeUtils.fromAttributes(named ++ ofFile),
      options.setConstantColumns(ofFile.size).build(),
      stored ++ ofFile,
      Option.when(hasLineage)(inheriting(stored(read.indexWhere(_.fieldId == Position)), ofFile))
    )
  }

  private def check(field: NestedField): Translated[Unit] = for {
    _ <- refuseIf(
      MetadataColumns.isMetadataColumn(field.fieldId) && !Supported.contains(field.fieldId) ||
        field.name == ROW_INDEX_TEMPORARY_COLUMN_NAME,
      s"the column ${field.name} is not supported"
    )
    _ <- IcebergTypes.check(field.`type`)
  } yield ()

  private def options(
      read: Seq[NestedField],
      stored: Seq[Attribute]): Translated[ParquetScan.Builder] = {
    val mapping =
      Option(table.properties.get(TableProperties.DEFAULT_NAME_MAPPING))
        .map(NameMappingParser.fromJson)
    val rules = IcebergRules.newBuilder().setHasNameMapping(mapping.isDefined)
    // Iceberg's releases differ on a struct of which a file has none of the wanted fields.
    val scan = ParquetScan.newBuilder().setNullsStructsWithoutFields(true)
    for (column <- read; field <- column +: IcebergTypes.structFields(column.`type`)) {
      val names =
        mapping.flatMap(all => Option(all.find(field.fieldId))).toSeq.flatMap(_.names.asScala)
      // The engine fills in the default value of a column, but not that of a nested field.
      val mustExist = if (field.initialDefault == null) field.isRequired else field ne column
      scan.addFieldIds(field.fieldId)
      rules.addFieldsBuilder().addAllMappedNames(names.asJava).setMustExist(mustExist)
    }
    each(read.indices.filter(read(_).initialDefault != null)) { i =>
      val value = SparkUtil.internalToSpark(read(i).`type`, read(i).initialDefault)
      Literals.toProto(value, stored(i).dataType).map(scan.putDefaults(i, _))
    }.map(_ => scan.setIceberg(rules))
  }

  /** The scan's output, given the file's first row id and its sequence number. */
  private def inheriting(rowIndex: Expression, ofFile: Seq[Expression]): Seq[Expression] = {
    val (firstId, sequence) = (ofFile.head, ofFile.last)
    def orElse(column: Attribute, inherited: Expression) =
      If(
        Or(IsNull(firstId), IsNull(inherited)),
        Literal(null, LongType),
        Coalesce(Seq(column, inherited)))
    output.lazyZip(fields).map { (column, field) =>
      Lineage.indexOf(field.fieldId) match {
        case 0 => orElse(column, Add(firstId, rowIndex))
        case 1 => orElse(column, sequence)
        case _ => column
      }
    }
  }
}

private object ScanColumns {
  val Position: Int = MetadataColumns.ROW_POSITION.fieldId

  val Lineage: Seq[Int] =
    Seq(MetadataColumns.ROW_ID, MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER).map(_.fieldId)

  private val Supported = Lineage ++ Seq(
    Position,
    MetadataColumns.FILE_PATH.fieldId,
    MetadataColumns.SPEC_ID.fieldId,
    MetadataColumns.PARTITION_COLUMN_ID)
}
