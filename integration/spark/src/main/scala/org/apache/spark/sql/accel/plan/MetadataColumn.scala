package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.FileFormat.METADATA_NAME

/**
 * Moves the projection that builds a file scan's `_metadata` struct above the scan's filter, and
 * drops it if nothing reads the struct.
 *
 * Spark puts that projection directly on the scan, where it keeps the engine from applying the
 * filter inside the scan. Delta adds `_metadata` to every scan of a table with deletion vectors.
 */
private object MetadataColumn {
  def deferred(stage: SparkPlan): SparkPlan = stage.transformUp {
    case FilterExec(condition, ProjectExec(columns, scan @ ScanSource(_)))
        if addsMetadata(columns) && condition.references.subsetOf(scan.outputSet) =>
      val filter = FilterExec(condition, scan)
      // The filter's columns say which of them can no longer be null.
      val filtered = AttributeMap(filter.output.map(column => column -> column))
      ProjectExec(columns.map(column => filtered.getOrElse(column.toAttribute, column)), filter)
    case ProjectExec(results, ProjectExec(columns, rows))
        if addsMetadata(columns) && AttributeSet(results.flatMap(_.references))
          .subsetOf(rows.outputSet) =>
      ProjectExec(results, rows)
  }

  private def addsMetadata(columns: Seq[NamedExpression]): Boolean =
    columns.filterNot(_.isInstanceOf[Attribute]) match {
      case Seq(struct: Alias) =>
        struct.name == METADATA_NAME && struct.references.exists(isMetadata)
      case _ => false
    }

  private def isMetadata(column: Attribute): Boolean =
    FileSourceMetadataAttribute.isValid(column.metadata)
}
