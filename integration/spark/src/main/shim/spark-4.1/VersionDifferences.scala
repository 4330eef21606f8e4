package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkPlan

/** The engine gives the answers of Spark 4.1, so for this version there are no differences. */
private[accel] object VersionDifferences {
  def of(node: TreeNode[_]): Option[String] = None

  def ofStage(stage: SparkPlan): Option[String] = None
}
