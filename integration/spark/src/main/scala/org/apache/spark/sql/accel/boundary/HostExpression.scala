package org.apache.spark.sql.accel.boundary

import scala.collection.compat._
import scala.util.control.NonFatal

import io.accel.proto.{Batch, Reply}
import io.substrait.proto.Expression.Literal

import org.apache.spark.sql.catalyst.{expressions, InternalRow}
import org.apache.spark.sql.catalyst.expressions.{
  BoundReference,
  Expression,
  GenericInternalRow,
  UnsafeProjection
}
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}

/**
 * Evaluates the Spark expression of one call site (a numbered function call in the plan) on values
 * that the sidecar sends. That serves host expressions, which have no native form, and lets Spark
 * raise its own exception for a native call that failed.
 */
final class HostExpression(expression: Expression, partition: Int) {
  private val arguments = expression.collect { case b: BoundReference =>
    b.ordinal -> b.dataType
  }.toMap
  private lazy val writer = new BatchWriter(Seq(expression.dataType))
  private lazy val projection: InternalRow => InternalRow = expression match {
    // The sidecar asks for a literal only if it is too large for the plan. Return it as it is:
    // projecting it into an UnsafeRow would take twice its size again.
    case expressions.Literal(value, _) => _ => InternalRow(value)
    case _ =>
      val projection = UnsafeProjection.create(Seq(expression))
      projection.initialize(partition)
      projection
  }

  private lazy val toUnsafe = {
    val types = (0 to arguments.keys.maxOption.getOrElse(-1)).map(arguments.get)
    UnsafeProjection.create(types.zipWithIndex.map {
      case (Some(dataType), i) => BoundReference(i, dataType, nullable = true)
      case (None, _) => expressions.Literal(null)
    })
  }

  /**
   * Prepares an input row. If an argument is nested, the row is copied to an `UnsafeRow`, because
   * Spark's interpreter overlooks the nulls inside a `ColumnarArray` or a `ColumnarRow`.
   */
  private lazy val readable: InternalRow => InternalRow =
    if (arguments.values.forall(Layout.children(_).isEmpty)) identity else toUnsafe

  /** The arguments on which the expression last threw, and what it threw. */
  private var failed = Option.empty[(InternalRow, Throwable)]

  /**
   * What the expression last threw. The task raises it only if the sidecar reports that the query
   * needs the row that failed, which a LIMIT, for one, may drop.
   */
  def failure: Option[Throwable] = failed.map(_._2)

  /**
   * Evaluates the expression on a batch, and adds the results to `reply`. If they do not fit into
   * `to`, it asks for a larger shared-memory region and keeps them for the repeated request,
   * because the expression may have state or side effects and must not run twice.
   *
   * It stops early when the results are large, and before a row that throws. The sidecar then asks
   * for the remaining rows, and takes a reply with no results to mean that the first of them
   * failed. That need not fail the query: the sidecar may still drop the row, as under a LIMIT,
   * where Spark would never have evaluated it.
   */
  def call(from: MappedRegion, batch: Batch, to: MappedRegion, reply: Reply.Builder): Unit = {
    if (writer.rows == 0) {
      val columns = new Array[ColumnVector](batch.getColumnsCount)
      for ((i, dataType) <- arguments) {
        columns(i) = new RegionVector(from, batch.getColumns(i), dataType, batch.getRows)
      }
      val rows = new ColumnarBatch(columns, batch.getRows).rowIterator()
      while (rows.hasNext && writer.roughSize < HostExpression.MaxResultBytes && append(
          rows.next())) {}
    }
    if (writer.size > to.size) reply.setNeedBytes(writer.size)
    else if (writer.rows > 0) writer.moveTo(to, 0, reply.addBatchesBuilder())
  }

  /**
   * Evaluates one row and buffers its result, or returns false if it throws. The sidecar sends a
   * failed row again, so that row is recognised and not evaluated a second time.
   */
  private def append(row: InternalRow): Boolean =
    if (failed.isDefined && failed.get._1 == toUnsafe(row)) false
    else {
      try {
        writer.append(projection(readable(row)))
        true
      } catch {
        case NonFatal(e) =>
          failed = Some(toUnsafe(row).copy() -> e)
          false
      }
    }

  /**
   * Evaluates the expression on the operands of a native call that failed, so that Spark throws its
   * own exception. Does nothing if the sidecar did not send all the operands.
   */
  def evaluate(operands: Seq[Literal]): Unit =
    if (arguments.keys.forall(_ < operands.length)) {
      val row = new GenericInternalRow(operands.length)
      for ((i, dataType) <- arguments) row.update(i, Literals.fromProto(operands(i), dataType))
      projection(row)
    }
}

private object HostExpression {

  /** Limits one reply's results, which each running task buffers on the JVM's heap. */
  val MaxResultBytes = 1 << 20
}
