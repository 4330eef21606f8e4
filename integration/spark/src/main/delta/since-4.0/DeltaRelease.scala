package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.table.CountRows
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  BindReferences,
  Expression,
  If,
  Literal
}
import org.apache.spark.sql.delta.{DeltaConfigs, DeltaLog, MaterializePartitionColumnsTableFeature}
import org.apache.spark.sql.delta.actions.{Metadata, Protocol}
import org.apache.spark.sql.delta.constraints.{CheckDeltaInvariant, Constraint, Constraints}
import org.apache.spark.sql.delta.metric.ConditionalIncrementMetric

/** What is particular to the Delta of Spark 4. */
private object DeltaRelease {
  val Known: Seq[String] = Seq("4.4")

  def rewrite(e: Expression): Option[Expression] = Some(e).collect {
    case ConditionalIncrementMetric(value, condition, metric) =>
      If(If(condition, CountRows(metric), Literal(true)), value, Literal(null, value.dataType))
  }

  def checkProperties(metadata: Metadata): Translated[Unit] = {
    val version = DeltaConfigs.PARQUET_FORMAT_VERSION.key
    refuseIf(
      metadata.configuration.contains(version),
      s"the table property $version is not supported")
  }

  def storesPartitionColumns(protocol: Protocol, metadata: Metadata): Boolean =
    protocol.isFeatureSupported(MaterializePartitionColumnsTableFeature) ||
      DeltaConfigs.WRITE_PARTITION_COLUMNS_TO_PARQUET.fromMetaData(metadata).getOrElse(true)

  def validate(
      session: SparkSession,
      all: Seq[Constraint],
      log: DeltaLog,
      metadata: Metadata): Unit =
    Constraints.validateCheckConstraints(session, all, log, metadata.schema)

  def bind(check: CheckDeltaInvariant, columns: Seq[Attribute]): CheckDeltaInvariant =
    BindReferences.bindReference(check, columns)
}
