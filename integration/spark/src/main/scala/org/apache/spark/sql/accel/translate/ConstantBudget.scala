package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Limits the total size of the literals in one plan, so that the plan stays small enough to send
 * and to decode. A value over the limit is not written into the plan: the sidecar fetches it from
 * the task (see `Scope.constant`). Falling back is not an option, because a subquery's value is
 * known only at run time, when the stage is already native.
 */
private[translate] final class ConstantBudget {
  import ConstantBudget._

  private var left = PlanBytes

  /** Whether `constant` may be written into the plan. If so, its size is taken from the budget. */
  def admits(constant: Literal): Boolean = {
    val bytes = size(constant.value, constant.dataType)
    val admitted = bytes <= SmallBytes || bytes <= left.min(ConstantBytes)
    if (admitted && bytes > SmallBytes) left -= bytes
    admitted
  }
}

private object ConstantBudget {
  private val PlanBytes = 32L << 20

  /** The limit for one literal. It fits the largest Bloom filter that Spark builds by default. */
  private val ConstantBytes = 16L << 20

  /**
   * A literal up to this size is always written into the plan, even if the budget is used up,
   * because some functions need their pattern or format to be a literal.
   */
  private val SmallBytes = 16L << 10

  /** The approximate memory that one value takes as a decoded protobuf message. */
  private val ValueBytes = 128L

  /** Estimates the decoded size of a value. It stops counting once that exceeds `ConstantBytes`. */
  private def size(value: Any, dataType: DataType): Long = ValueBytes + ((value, dataType) match {
    case (text: UTF8String, _) => text.numBytes.toLong
    case (bytes: Array[Byte], _) => bytes.length.toLong
    case (array: ArrayData, ArrayType(element, _)) =>
      sum(array.numElements())(i =>
        if (array.isNullAt(i)) ValueBytes else size(array.get(i, element), element))
    case (map: MapData, MapType(keys, values, _)) =>
      size(map.keyArray(), ArrayType(keys)) + size(map.valueArray(), ArrayType(values))
    case (row: InternalRow, StructType(fields)) =>
      sum(fields.length)(i =>
        if (row.isNullAt(i)) ValueBytes
        else size(row.get(i, fields(i).dataType), fields(i).dataType))
    case (_, Variants()) if value != null => size(Variants.toRow(value), Variants.Stored)
    case _ => 0L
  })

  private def sum(count: Int)(sizeAt: Int => Long): Long =
    Iterator
      .tabulate(count)(sizeAt)
      .scanLeft(0L)(_ + _)
      .zipWithIndex
      .collectFirst {
        case (total, counted) if counted == count || total > ConstantBytes => total
      }
      .get
}
