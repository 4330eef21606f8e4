package org.apache.spark.sql.accel

import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.SparkPlan

/**
 * The reasons to leave work to Spark that apply only to the version of Spark that this jar is built
 * for. The engine gives the answers of Spark 4.1, and each version's `VersionDifferences` lists
 * what that version answers differently.
 */
private[accel] object VersionSupport {

  /** The words that all these reasons contain, by which tests recognise them. */
  val NotSupported = s"is not supported natively on Spark ${SparkLine.Name}"

  def fallbackReason(node: TreeNode[_]): Option[String] = VersionDifferences.of(node).map(reason)

  def stageFallbackReason(stage: SparkPlan): Option[String] =
    VersionDifferences.ofStage(stage).map(reason)

  private def reason(what: String): String =
    s"$what $NotSupported, because Accel follows Spark 4.1, which behaves differently"
}
