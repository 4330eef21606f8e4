package org.apache.spark.sql.accel.testing

import org.apache.spark.SparkConf
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.{Column, DataFrame, Dataset, SparkSession}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.types.DataType

/** What the tests need of Spark's internals that Spark 4.0 changed. */
object SparkApi {
  val NewTypes: Seq[DataType] = Nil

  def column(e: Expression): Column = new Column(e)

  def ofRows(spark: SparkSession, plan: LogicalPlan): DataFrame = Dataset.ofRows(spark, plan)

  def hasVariables(spark: SparkSession): Boolean = false

  def inlined(e: Expression): Expression = e

  def containerMiB(conf: SparkConf): Long =
    ResourceProfile
      .getResourcesForClusterManager(0, Map.empty, 0.1, conf, false, Map.empty)
      .totalMemMiB
}
