package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.WriteDeltaExec

private object WrittenRows {

  /** On Spark 3.5, the columns of row lineage are among a row's own. */
  def values(write: SparkPlan, columns: Seq[Attribute], hasLineage: Boolean): Seq[Expression] =
    write match {
      case change: WriteDeltaExec => change.projections.rowProjection.get.colOrdinals.map(columns)
      case _ => columns
    }
}
