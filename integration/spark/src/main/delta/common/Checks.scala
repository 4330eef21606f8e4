package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.table.CheckConstraints
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.ComputeCurrentTime
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, Project}
import org.apache.spark.sql.delta.constraints.{CheckDeltaInvariant, Constraint, Constraints}
import org.apache.spark.sql.delta.constraints.DeltaInvariantCheckerExec.buildInvariantChecks
import org.apache.spark.sql.execution.{FilterExec, SparkPlan}

/**
 * Enforces a table's NOT NULL and CHECK constraints, among them those of its generated columns. The
 * engine finds the first row that breaks one, and Delta's own check then raises the error.
 */
private final class Checks(
    output: Seq[Attribute],
    constraints: Seq[Constraint],
    session: SparkSession) {

  /** A column that the query never leaves null may be null by now, as an empty partition value is. */
  private val columns = output.map(_.withNullability(true))

  /** Delta's checks, which read a row of `columns`. They all see the same current time. */
  private val checks: Seq[CheckDeltaInvariant] = {
    val named = buildInvariantChecks(columns, constraints, session).map(Alias(_, "check")())
    ComputeCurrentTime(Project(named, LocalRelation(columns))).expressions.map { alias =>
      DeltaRelease.bind(alias.children.head.asInstanceOf[CheckDeltaInvariant], columns)
    }
  }

  def over(rows: SparkPlan): SparkPlan =
    if (checks.isEmpty) rows
    else {
      val holds =
        Checks.allOf(checks.map(Checks.condition)).transform { case column: BoundReference =>
          rows.output(column.ordinal)
        }
      FilterExec(CheckConstraints(holds +: rows.output, new Checks.Raise(checks)), rows)
    }
}

private object Checks extends PredicateHelper {
  private def allOf(conditions: Seq[Expression]) = buildBalancedPredicate(conditions, And)

  private def condition(check: CheckDeltaInvariant): Expression = check.constraint match {
    case Constraints.NotNull(_) => IsNotNull(check.child)
    case _ => Coalesce(Seq(check.child, Literal(false)))
  }

  private final class Raise(checks: Seq[Expression])
      extends (InternalRow => Unit)
      with Serializable {
    override def apply(row: InternalRow): Unit = UnsafeProjection.create(checks).apply(row)
  }
}
