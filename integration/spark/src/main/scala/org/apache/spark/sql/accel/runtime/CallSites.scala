package org.apache.spark.sql.accel.runtime

import org.apache.spark.SparkContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.DataType

/**
 * The expressions of a fragment's call sites, in the form in which they are sent to tasks. They are
 * [[Packed]], but for their large constants. Those are broadcast, so that an executor holds one copy
 * of each and not two for every task.
 */
private[accel] final class CallSites private (packed: Packed[IndexedSeq[Expression]])
    extends IndexedSeq[Expression]
    with Serializable {
  override def length: Int = packed.value.length

  override def apply(i: Int): Expression =
    packed.value(i).transformUp { case shared: CallSites.SharedConstant => shared.literal }
}

private[accel] object CallSites {
  def of(sc: SparkContext, sites: IndexedSeq[Expression], large: Seq[Literal]): CallSites = {
    val shared = large.map(constant => constant.value -> SharedConstant.of(sc, constant))
    def sharing(site: Expression) = site.transformUp { case literal: Literal =>
      val same = shared.find(_._1.asInstanceOf[AnyRef] eq literal.value.asInstanceOf[AnyRef])
      same.fold[Expression](literal)(_._2)
    }
    new CallSites(new Packed(if (large.isEmpty) sites else sites.map(sharing)))
  }

  /** @param row the bytes of an `UnsafeRow` whose one field is the constant */
  private final case class SharedConstant(row: Broadcast[Array[Byte]], dataType: DataType)
      extends LeafExpression
      with Unevaluable {
    override def nullable: Boolean = false

    def literal: Literal = {
      val fields = new UnsafeRow(1)
      fields.pointTo(row.value, row.value.length)
      Literal(fields.get(0, dataType), dataType)
    }
  }

  private object SharedConstant {
    def of(sc: SparkContext, constant: Literal): SharedConstant = {
      val row = UnsafeProjection.create(Array(constant.dataType))(InternalRow(constant.value))
      SharedConstant(sc.broadcast(row.getBytes), constant.dataType)
    }
  }
}
