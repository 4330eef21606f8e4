package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.SparkPlan

private object WrittenRows {

  /** On Spark 3.5, a write's input has just the columns to store, among them those of row lineage. */
  def values(write: SparkPlan, columns: Seq[Attribute], hasLineage: Boolean): Seq[Expression] =
    columns
}
