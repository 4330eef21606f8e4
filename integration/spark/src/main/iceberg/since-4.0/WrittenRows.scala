package org.apache.spark.sql.accel.table.iceberg

import org.apache.iceberg.MetadataColumns.{LAST_UPDATED_SEQUENCE_NUMBER, ROW_ID}

import org.apache.spark.sql.catalyst.ProjectingInternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, EqualTo, Expression, If, Literal}
import org.apache.spark.sql.catalyst.util.{ReplaceDataProjections, WriteDeltaProjections}
import org.apache.spark.sql.catalyst.util.RowDeltaUtils._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.{ReplaceDataExec, WriteDeltaExec}
import org.apache.spark.sql.types.LongType

private object WrittenRows {

  /**
   * The values to store, given the columns of a write's input. In a MERGE, an UPDATE or a DELETE,
   * those start with the row's operation, and a row that is not new carries its lineage as metadata.
   */
  def values(write: SparkPlan, columns: Seq[Attribute], hasLineage: Boolean): Seq[Expression] = {
    def changed(data: ProjectingInternalRow, metadata: ProjectingInternalRow, old: Int) = {
      val isOld = EqualTo(columns.head, Literal(old))
      val lineage = for {
        field <- Seq(ROW_ID, LAST_UPDATED_SEQUENCE_NUMBER) if hasLineage
        i <- metadata.schema.getFieldIndex(field.name)
      } yield If(isOld, columns(metadata.colOrdinals(i)), Literal(null, LongType))
      data.colOrdinals.map(columns) ++ lineage
    }
    Some(write).collect {
      case replace: ReplaceDataExec => replace.projections
      case change: WriteDeltaExec => change.projections
    } match {
      case Some(ReplaceDataProjections(data, Some(metadata))) =>
        changed(data, metadata, WRITE_WITH_METADATA_OPERATION)
      case Some(WriteDeltaProjections(Some(data), _, Some(metadata))) =>
        changed(data, metadata, REINSERT_OPERATION)
      case _ => columns
    }
  }
}
