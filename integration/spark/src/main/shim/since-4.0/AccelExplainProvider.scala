package org.apache.spark.sql

import org.apache.spark.sql.execution.SparkPlan

/**
 * Adds the reasons for fallbacks to EXPLAIN and to the plans in the Spark UI.
 *
 * `accel.shim.Explain` defines this class in Spark's own class loader, which cannot
 * see Accel's jar. So the class must be in Spark's package, must compile to a single class file,
 * and must not refer to any other class of Accel.
 */
final class AccelExplainProvider extends ExtendedExplainGenerator {
  override def title: String = "native execution"

  override def generateExtendedInfo(plan: SparkPlan): String =
    plan.session.sessionState.columnarRules.flatMap {
      case rule: ExtendedExplainGenerator if rule.title == "Accel" =>
        Some(rule.generateExtendedInfo(plan))
      case _ => None
    }.mkString
}
