package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkPlan

/** The reasons to fall back that hold only on the running release of Spark. */
private[accel] object VersionSupport {
  val Refusal = s"is not supported on Spark ${SparkLine.Name}"

  def obstacle(node: TreeNode[_]): Option[String] = VersionDifferences.of(node).map(reason)

  def stageObstacle(stage: SparkPlan): Option[String] =
    VersionDifferences.ofStage(stage).map(reason)

  private def reason(what: String): String = s"$what $Refusal"
}
