package org.apache.spark.sql.accel.boundary

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import io.substrait.proto.Type

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.types._

/**
 * Converts Spark's types to Substrait's. A value can pass between Spark and the sidecar exactly if
 * its type converts.
 */
object Types {

  /**
   * The precision of timestamps and intervals, in digits after the decimal point of the seconds.
   * Spark counts microseconds.
   */
  val TimePrecision = 6

  /** The type variation that makes a struct of two binaries a VARIANT. */
  private[boundary] val VariantVariation = 1

  private val Nullable = Type.Nullability.NULLABILITY_NULLABLE

  /** Converts a type, or returns the reason why Accel does not support it. */
  def toProto(dataType: DataType): Either[String, Type] = {
    val t = Type.newBuilder()
    def set(fill: Any): Either[String, Type] = Right(t.build())
    dataType match {
      case BooleanType => set(t.getBoolBuilder.setNullability(Nullable))
      case ByteType => set(t.getI8Builder.setNullability(Nullable))
      case ShortType => set(t.getI16Builder.setNullability(Nullable))
      case IntegerType => set(t.getI32Builder.setNullability(Nullable))
      case LongType => set(t.getI64Builder.setNullability(Nullable))
      case FloatType => set(t.getFp32Builder.setNullability(Nullable))
      case DoubleType => set(t.getFp64Builder.setNullability(Nullable))
      // This matches only the plain STRING, and neither a collated string nor CHAR or VARCHAR.
      case StringType => set(t.getStringBuilder.setNullability(Nullable))
      case BinaryType => set(t.getBinaryBuilder.setNullability(Nullable))
      case DateType => set(t.getDateBuilder.setNullability(Nullable))
      case NullType => set(t.getUserDefinedBuilder.setNullability(Nullable))
      case TimestampType =>
        set(t.getPrecisionTimestampTzBuilder.setPrecision(TimePrecision).setNullability(Nullable))
      case TimestampNTZType =>
        set(t.getPrecisionTimestampBuilder.setPrecision(TimePrecision).setNullability(Nullable))
      case _: YearMonthIntervalType => set(t.getIntervalYearBuilder.setNullability(Nullable))
      case _: DayTimeIntervalType =>
        set(t.getIntervalDayBuilder.setPrecision(TimePrecision).setNullability(Nullable))
      case d: DecimalType if d.scale >= 0 =>
        set(
          t.getDecimalBuilder.setPrecision(d.precision).setScale(d.scale).setNullability(Nullable))
      case ArrayType(element, _) =>
        toProto(element).flatMap(e => set(t.getListBuilder.setType(e).setNullability(Nullable)))
      case MapType(key, value, _) =>
        for (k <- toProto(key); v <- toProto(value))
          yield t.setMap(t.getMapBuilder.setKey(k).setValue(v).setNullability(Nullable)).build()
      case s: StructType => struct(s.map(_.dataType)).map(t.setStruct(_).build())
      case Variants() =>
        struct(Variants.Stored.map(_.dataType))
          .map(s => t.setStruct(s.toBuilder.setTypeVariationReference(VariantVariation)).build())
      // These two types get their own reasons, because DataType.sql would mislead: it gives a class
      // name for an ObjectType, and the underlying storage type for a UserDefinedType.
      case _: ObjectType =>
        Left("JVM objects, which typed Dataset operations use, are not supported")
      case _: UserDefinedType[_] => Left("user-defined types are not supported")
      case other => Left(s"the type ${other.sql} is not supported")
    }
  }

  /** A row or a struct of the given types. */
  def struct(fields: Seq[DataType]): Either[String, Type.Struct] = {
    val (reasons, types) = fields.partitionMap(toProto)
    reasons.headOption.toLeft(
      Type.Struct.newBuilder().addAllTypes(types.asJava).setNullability(Nullable).build())
  }
}
