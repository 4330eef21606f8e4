package org.apache.spark.sql.accel.table

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.accel.translate.known.KnownClass
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SparkPlan

/** The places at which a table format changes what Accel does. */
private[accel] trait TableFormat {
  def name: String

  /** The release of the library on the class path, such as "4.4.1". */
  def release: String

  /** The major and minor versions whose code the implementation follows. */
  def knownReleases: Seq[String]

  /** The source of `op`, if that is a scan of one of this format's tables. */
  def source(op: SparkPlan): Option[ScanSource]

  /** Sees every logical plan, and arranges for the format's writes to use a [[TableWrite]]. */
  def planWrite(plan: LogicalPlan, session: SparkSession): Option[SparkPlan]

  /** The live files of the table that `scan` reads whole, if it is one of this format's. */
  def listFiles(scan: SparkPlan): Option[FileListing]

  /** The operators that only this format's plans need. */
  def operators: Seq[KnownClass] = Nil

  /** A chain of simpler operators that does the work of `op`, and ends in the child of `op`. */
  def expand(op: SparkPlan): Option[SparkPlan] = None

  /** An expression that Accel can translate, and that does the work of one of the format's. */
  def rewrite(e: Expression): Option[Expression] = None

  /**
   * Describes one of the format's functions as a call of the engine's. If it is an aggregate
   * function, its result must not depend on the order of its rows.
   */
  def call(e: Expression): Option[Call] = None

  /** Whether this is the condition by which the format drops deleted rows. */
  def dropsDeletedRows(condition: Expression): Boolean = false

  /** Whether `op` reads the format's own metadata. */
  def readsLog(op: SparkPlan): Boolean = false

  /** Whether `op` runs the format's own code, which users can neither see nor change. */
  def owns(op: SparkPlan): Boolean
}
