package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkPlan

/** The engine gives the answers of this release of Spark, so nothing in it is new. */
private[accel] object VersionDifferences {
  def of(node: TreeNode[_]): Option[String] = None

  def ofStage(stage: SparkPlan): Option[String] = None
}
