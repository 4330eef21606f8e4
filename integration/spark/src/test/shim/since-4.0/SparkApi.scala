package org.apache.spark.sql.accel.testing

import org.apache.spark.SparkConf
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.{classic, Column, DataFrame, SparkSession}
import org.apache.spark.sql.catalyst.expressions.{CommonExpressionRef, Expression, With}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.ClassicConversions.castToImpl
import org.apache.spark.sql.types.{DataType, StringType}

/** What the tests need of Spark's internals that Spark 4.0 changed. */
object SparkApi {
  val NewTypes: Seq[DataType] = Seq(StringType("UTF8_LCASE"))

  def column(e: Expression): Column = classic.ExpressionUtils.column(e)

  def ofRows(spark: SparkSession, plan: LogicalPlan): DataFrame =
    classic.Dataset.ofRows(castToImpl(spark), plan)

  def hasVariables(spark: SparkSession): Boolean =
    !spark.sessionState.catalogManager.tempVariableManager.isEmpty

  /** `e` with each use of a common subexpression replaced by its definition. */
  def inlined(e: Expression): Expression = e.transformUp { case With(body, definitions) =>
    body.transformUp { case reference: CommonExpressionRef =>
      definitions.find(_.id == reference.id).fold[Expression](reference)(_.child)
    }
  }

  def containerMiB(conf: SparkConf): Long =
    ResourceProfile
      .getResourcesForClusterManager(0, Map.empty, 384, 0.1, conf, false, Map.empty)
      .totalMemMiB
}
