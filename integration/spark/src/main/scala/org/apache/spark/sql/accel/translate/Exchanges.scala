package org.apache.spark.sql.accel.translate

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.accel.proto.{RangePartitioning => Ranges}
import io.substrait.proto.{ExchangeRel, Rel, Expression => Rex}

import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.execution.joins.HashedRelationBroadcastMode

/** Translates shuffle and broadcast exchanges, which are the top operators of their stages. */
object Exchanges {

  /**
   * @param bounds for range partitioning, the sort keys at which the partitions end. They are
   *   sampled when the stage runs, so the list is empty during planning.
   */
  def shuffle(
      writer: PlanWriter,
      partitioning: Partitioning,
      columns: Seq[Attribute],
      input: Rel,
      bounds: Seq[InternalRow]): Translated[Rel] = {
    val exchange = ExchangeRel.newBuilder().setPartitionCount(partitioning.numPartitions)
    def finish(input: Rel) = Rel.newBuilder().setExchange(exchange.setInput(input)).build()

    // The exchange can partition only by columns. So a key that is an expression is computed as an
    // extra column below the exchange, and left out of the exchange's output.
    def by(keys: Seq[Expression])(route: Seq[Rex] => Translated[Any]): Translated[Rel] =
      new Scope(writer, columns).expressions(keys).flatMap { values =>
        val computed = values.filterNot(_.hasSelection).distinct
        val fields = values.map { value =>
          if (value.hasSelection) value else Scope.field(columns.size + computed.indexOf(value))
        }
        route(fields).map { _ =>
          if (computed.isEmpty) finish(input)
          else Rels.emit(finish(Rels.append(input, computed)), columns.indices)
        }
      }

    partitioning match {
      case _ if partitioning.numPartitions == 1 =>
        exchange.getSingleTargetBuilder.setExpression(Scope.long(0))
        Right(finish(input))
      case _: RoundRobinPartitioning =>
        exchange.getRoundRobinBuilder.setExact(true)
        Right(finish(input))
      case hash: HashPartitioning =>
        by(hash.expressions) { keys =>
          Right(exchange.getScatterByFieldsBuilder.addAllFields(keys.map(_.getSelection).asJava))
        }
      case range: RangePartitioning =>
        by(range.ordering.map(_.child)) { keys =>
          ranges(keys, range.ordering, bounds)
            .map(ranges => exchange.setAdvancedExtension(Rels.enhancement(ranges)))
        }
      case _ => Left("only hash, range, round-robin and single partitioning are supported")
    }
  }

  private[translate] def broadcast(mode: BroadcastMode, input: Rel): Translated[Rel] = mode match {
    case _: HashedRelationBroadcastMode | IdentityBroadcastMode =>
      val exchange = ExchangeRel.newBuilder().setInput(input).setPartitionCount(1)
      exchange.setBroadcast(ExchangeRel.Broadcast.getDefaultInstance)
      Right(Rel.newBuilder().setExchange(exchange).build())
    case _ => Left("only the broadcasts of hash joins and nested-loop joins are supported")
  }

  private def ranges(
      keys: Seq[Rex],
      order: Seq[SortOrder],
      bounds: Seq[InternalRow]): Translated[Ranges] = {
    val types = order.map(_.dataType)
    each(bounds) { bound =>
      each(types.indices)(i => Literals.toProto(bound.get(i, types(i)), types(i)))
        .map(values => Rex.Literal.Struct.newBuilder().addAllFields(values.asJava).build())
    }.map { rows =>
      val fields = keys.lazyZip(order).map(Scope.sortField)
      Ranges.newBuilder().addAllOrder(fields.asJava).addAllBounds(rows.asJava).build()
    }
  }
}
