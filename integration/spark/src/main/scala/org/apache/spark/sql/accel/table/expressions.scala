package org.apache.spark.sql.accel.table

import org.roaringbitmap.longlong.Roaring64Bitmap

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * A predicate that is the engine's function of the name `prettyName`; see the Go package
 * `expr/tables`. It returns true or fails. Spark evaluates it too, after a fallback or in a rescue.
 */
private[accel] sealed trait EngineFunction extends Predicate {
  override def nullable: Boolean = false
}

/** Returns true, and adds 1 to a metric for each row that it sees. */
final case class CountRows(metric: SQLMetric)
    extends LeafExpression
    with Predicate
    with Nondeterministic
    with CodegenFallback {
  override def nullable: Boolean = false
  override protected def initializeInternal(partitionIndex: Int): Unit = ()

  override protected def evalInternal(input: InternalRow): Any = {
    metric.add(1)
    true
  }
}

object CountRows {

  /** `value`, which counts each row for which it is evaluated. */
  private[table] def around(value: Expression, metric: SQLMetric): Expression =
    If(CountRows(metric), value, Literal(null, value.dataType))

  /** Whether a table format counts the rows of `op`. */
  private[accel] def isIn(op: SparkPlan): Boolean =
    op.expressions.filterNot(_.deterministic).exists { e =>
      e.transformUp { case TableFormats.Rewritten(own) => own }.exists(_.isInstanceOf[CountRows])
    }
}

/** Fails, as MERGE does, if it sees the id of a row of the target for the second time. */
final case class MatchOnce(child: Expression)
    extends UnaryExpression
    with EngineFunction
    with Nondeterministic
    with CodegenFallback {
  @transient private var seen: Roaring64Bitmap = _

  override def prettyName: String = "match_once"
  override def nullable: Boolean = false
  override def stateful: Boolean = true
  override protected def initializeInternal(partitionIndex: Int): Unit = seen = new Roaring64Bitmap

  override protected def evalInternal(input: InternalRow): Any = {
    val id = child.eval(input).asInstanceOf[Long]
    if (seen.contains(id)) throw QueryExecutionErrors.mergeCardinalityViolationError()
    seen.addLong(id)
    true
  }

  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}

/**
 * Fails on a row that breaks a table's constraints.
 *
 * @param children a condition that is true if the constraints hold, and then the row's columns
 * @param raise throws the table format's own error, given the values of those columns
 */
final case class CheckConstraints(children: Seq[Expression], raise: InternalRow => Unit)
    extends Expression
    with EngineFunction {
  override def prettyName: String = "check_constraints"
  override def toString: String = s"$prettyName(${children.head})"

  override def eval(input: InternalRow): Any =
    children.head.eval(input) == true || fail(children.tail.map(_.eval(input)).toArray)

  def fail(values: Array[Any]): Boolean = {
    raise(new GenericInternalRow(values))
    throw new IllegalStateException(s"A row breaks the table's constraints: ${children.head}")
  }

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val (self, values) = (ctx.addReferenceObj("check", this), ctx.freshName("values"))
    val holds = children.head.genCode(ctx)
    val columns = children.tail.map(_.genCode(ctx)).zipWithIndex.map { case (column, i) =>
      s"${column.code}\nif (!${column.isNull}) $values[$i] = ${column.value};"
    }
    val checked = code"""
      ${holds.code}
      if (${holds.isNull} || !${holds.value}) {
        Object[] $values = new Object[${columns.size}];
        ${columns.mkString("\n")}
        $self.fail($values);
      }"""
    ExprCode(checked, FalseLiteral, TrueLiteral)
  }

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}
