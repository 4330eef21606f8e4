package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.delta.DeltaLog
import org.apache.spark.sql.delta.actions.{Metadata, Protocol}
import org.apache.spark.sql.delta.constraints.{CheckDeltaInvariant, Constraint}

/** What is particular to the Delta of Spark 3.5. */
private object DeltaRelease {
  val Known: Seq[String] = Seq("3.3")

  def rewrite(e: Expression): Option[Expression] = None

  def checkProperties(metadata: Metadata): Translated[Unit] = Right(())

  def storesPartitionColumns(protocol: Protocol, metadata: Metadata): Boolean = false

  def validate(
      session: SparkSession,
      all: Seq[Constraint],
      log: DeltaLog,
      metadata: Metadata): Unit = ()

  def bind(check: CheckDeltaInvariant, columns: Seq[Attribute]): CheckDeltaInvariant =
    check.withBoundReferences(columns)
}
