package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.sql.accel.table.{CountRows, MatchOnce}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, MergeRows}
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.{Instruction, Keep, Split}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.execution.{FilterExec, GenerateExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.v2.MergeRowsExec
import org.apache.spark.sql.types.{ArrayType, DataType, IntegerType}

/**
 * Runs Spark's `MergeRowsExec` as simpler operators.
 *
 * Each clause of a MERGE yields no row, one row, or two (a delete and an insert). All those kinds
 * of rows are numbered. One projection picks the numbers for each joined row, a filter or a
 * generator makes a row for each number, and a second projection computes the columns by number.
 */
private object Merges {

  /** On a logical MERGE, this tag says that an [[IcebergCommitExec]] will report these counts. */
  private val Counts = TreeNodeTag[MergeCounts]("accel.mergeCounts")

  /** Allows the MERGE in `query`, if it has one, to be native. Returns the counts to commit. */
  def claim(query: LogicalPlan): Option[MergeCounts] = query.collectFirst { case merge: MergeRows =>
    val counts = new MergeCounts
    merge.setTagValue(Counts, counts)
    counts
  }

  def expand(op: MergeRowsExec): Option[SparkPlan] =
    op.logicalLink.flatMap(_.getTagValue(Counts)).map(new Expansion(op, _).plan)

  private def rowsOf(clause: Instruction): Seq[Seq[Expression]] = clause match {
    case keep: Keep => Seq(keep.output)
    case split: Split => Seq(split.output, split.otherOutput)
    case _ => Nil
  }

  private final class Expansion(op: MergeRowsExec, counts: MergeCounts) {
    private val clauses =
      op.matchedInstructions ++ op.notMatchedInstructions ++ op.notMatchedBySourceInstructions
    private val rows = clauses.flatMap(rowsOf)
    private val splits = clauses.exists(_.isInstanceOf[Split])
    private val choiceType: DataType = if (splits) ArrayType(IntegerType, false) else IntegerType
    private val nothing = Literal(null, choiceType)
    private val numbers = Iterator.from(0)

    def plan: SparkPlan = {
      val choice = Alias(choose(), "choice")()
      val chosen = ProjectExec(op.child.output :+ choice, op.child)
      val number = if (splits) AttributeReference("number", IntegerType)() else choice.toAttribute
      val numbered =
        if (!splits) FilterExec(IsNotNull(number), chosen)
        else GenerateExec(Explode(choice.toAttribute), op.child.output, false, Seq(number), chosen)
      val columns = op.output.zipWithIndex.map { case (column, i) =>
        Alias(byNumber(number, rows.map(_(i)), column.dataType), column.name)(column.exprId)
      }
      ProjectExec(columns, numbered)
    }

    /** The numbers of the rows that a joined row yields, or null. */
    private def choose(): Expression = {
      val matched = firstOf(op.matchedInstructions, hasSource = true)
      val rowId = op.child.output.find(column => op.conf.resolver(column.name, MergeRows.ROW_ID))
      val (hasSource, hasTarget) = (op.isSourceRowPresent, op.isTargetRowPresent)
      CaseWhen(
        Seq(
          And(hasTarget, hasSource) ->
            (if (op.checkCardinality) If(MatchOnce(rowId.get), matched, nothing) else matched),
          hasSource -> firstOf(op.notMatchedInstructions, hasSource = true),
          hasTarget -> firstOf(op.notMatchedBySourceInstructions, hasSource = false)
        ),
        nothing
      )
    }

    private def firstOf(some: Seq[Instruction], hasSource: Boolean): Expression = {
      val branches = some.toVector.map { clause =>
        val choice: Expression = rowsOf(clause).toVector.map(_ => numbers.next()) match {
          case Seq() => nothing
          case several if splits => Literal(new GenericArrayData(several), choiceType)
          case one => Literal(one.head)
        }
        clause.condition -> counts.of(clause, hasSource).foldLeft(choice)(CountRows.around)
      }
      if (branches.isEmpty) nothing else CaseWhen(branches, nothing)
    }

    /** A CASE with one branch for each distinct value. Most columns are copied in most rows. */
    private def byNumber(number: Expression, values: Seq[Expression], of: DataType): Expression = {
      val firsts = values.indices.map { i =>
        if (values(i).deterministic) values.indexWhere(_.semanticEquals(values(i))) else i
      }
      val branches = firsts.distinct.map { first =>
        val tests = values.indices.filter(firsts(_) == first).map(i => EqualTo(number, Literal(i)))
        tests.reduce[Expression](Or) -> values(first)
      }
      branches match {
        case Seq() => Literal(null, of)
        case Seq((_, only)) => only
        case _ => CaseWhen(branches.init, branches.last._2)
      }
    }
  }
}
