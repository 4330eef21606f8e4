package org.apache.spark.sql.accel.boundary

import java.math.{BigDecimal => JavaDecimal, BigInteger}

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import com.google.protobuf.ByteString
import io.substrait.proto.Expression.Literal
import io.substrait.proto.Expression.Literal.LiteralTypeCase
import io.substrait.proto.Type

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, ArrayData, GenericArrayData, MapData}
import org.apache.spark.sql.catalyst.util.DateTimeConstants._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Converts Catalyst values to Substrait literals, and back.
 *
 * A protobuf string must be valid UTF-8, but a Spark string need not be. A string that is not valid
 * is sent as a binary literal.
 */
object Literals {
  private val DecimalBytes = 16

  /** Converts a value, or returns the reason why Accel does not support its type. */
  def toProto(value: Any, dataType: DataType): Either[String, Literal] =
    Types.toProto(dataType).map(encode(value, dataType, _))

  /** Converts a value whose type planning has already accepted. */
  def ofSupportedType(value: Any, dataType: DataType): Literal =
    toProto(value, dataType).fold(why => throw new IllegalArgumentException(why), identity)

  /** The Catalyst value of a literal that is known to be of the given type. */
  def fromProto(literal: Literal, dataType: DataType): Any = dataType match {
    case _ if literal.hasNull => null
    case NullType => null
    case BooleanType => literal.getBoolean
    case ByteType => literal.getI8.toByte
    case ShortType => literal.getI16.toShort
    case IntegerType => literal.getI32
    case LongType => literal.getI64
    case FloatType => literal.getFp32
    case DoubleType => literal.getFp64
    case _: StringType => UTF8String.fromBytes(bytes(literal))
    case BinaryType => bytes(literal)
    case DateType => literal.getDate
    case TimestampType => literal.getPrecisionTimestampTz.getValue
    case TimestampNTZType => literal.getPrecisionTimestamp.getValue
    case _: YearMonthIntervalType =>
      val interval = literal.getIntervalYearToMonth
      interval.getYears * MONTHS_PER_YEAR + interval.getMonths
    case _: DayTimeIntervalType =>
      val interval = literal.getIntervalDayToSecond
      interval.getDays * MICROS_PER_DAY + interval.getSeconds * MICROS_PER_SECOND +
        interval.getSubseconds
    case d: DecimalType =>
      val unscaled = new BigInteger(literal.getDecimal.getValue.toByteArray.reverse)
      Decimal(new JavaDecimal(unscaled, d.scale), d.precision, d.scale)
    case ArrayType(element, _) => array(literal.getList.getValuesList.asScala, element)
    case MapType(key, value, _) =>
      val entries = literal.getMap.getKeyValuesList.asScala
      new ArrayBasedMapData(
        array(entries.map(_.getKey), key),
        array(entries.map(_.getValue), value))
    case s: StructType =>
      InternalRow.fromSeq(
        s.indices.map(i => fromProto(literal.getStruct.getFields(i), s(i).dataType)))
    case Variants() =>
      Variants.fromRow(fromProto(literal, Variants.Stored).asInstanceOf[InternalRow])
    case other => throw new IllegalArgumentException(s"no literal has the type ${other.sql}")
  }

  private def bytes(literal: Literal): Array[Byte] =
    if (literal.getLiteralTypeCase == LiteralTypeCase.BINARY) literal.getBinary.toByteArray
    else literal.getStringBytes.toByteArray

  private def array(literals: Iterable[Literal], element: DataType): ArrayData =
    new GenericArrayData(literals.map(fromProto(_, element)).toArray[Any])

  private def encode(value: Any, dataType: DataType, proto: Type): Literal = {
    val b = Literal.newBuilder()
    def int = value.asInstanceOf[Int]
    def long = value.asInstanceOf[Long]
    def time =
      Literal.PrecisionTimestamp.newBuilder().setPrecision(Types.TimePrecision).setValue(long)
    (dataType match {
      case _ if value == null => b.setNull(proto)
      case BooleanType => b.setBoolean(value.asInstanceOf[Boolean])
      case ByteType => b.setI8(value.asInstanceOf[Byte].toInt)
      case ShortType => b.setI16(value.asInstanceOf[Short].toInt)
      case IntegerType => b.setI32(int)
      case LongType => b.setI64(long)
      case FloatType => b.setFp32(value.asInstanceOf[Float])
      case DoubleType => b.setFp64(value.asInstanceOf[Double])
      case StringType =>
        val text = ByteString.copyFrom(value.asInstanceOf[UTF8String].getBytes)
        if (text.isValidUtf8) b.setStringBytes(text) else b.setBinary(text)
      case BinaryType => b.setBinary(ByteString.copyFrom(value.asInstanceOf[Array[Byte]]))
      case DateType => b.setDate(int)
      case TimestampType => b.setPrecisionTimestampTz(time)
      case TimestampNTZType => b.setPrecisionTimestamp(time)
      case _: YearMonthIntervalType =>
        b.getIntervalYearToMonthBuilder
          .setYears(int / MONTHS_PER_YEAR)
          .setMonths(int % MONTHS_PER_YEAR)
      case _: DayTimeIntervalType =>
        b.getIntervalDayToSecondBuilder
          .setDays((long / MICROS_PER_DAY).toInt)
          .setSeconds((long % MICROS_PER_DAY / MICROS_PER_SECOND).toInt)
          .setSubseconds(long % MICROS_PER_SECOND)
          .setPrecision(Types.TimePrecision)
      case d: DecimalType =>
        val unscaled = value.asInstanceOf[Decimal].toJavaBigDecimal.setScale(d.scale).unscaledValue
        val sign: Byte = if (unscaled.signum < 0) -1 else 0
        b.getDecimalBuilder
          .setValue(ByteString.copyFrom(unscaled.toByteArray.reverse.padTo(DecimalBytes, sign)))
          .setPrecision(d.precision)
          .setScale(d.scale)
      case ArrayType(element, _) =>
        val values = elements(value.asInstanceOf[ArrayData], element, proto.getList.getType)
        if (values.isEmpty) b.setEmptyList(proto.getList)
        else b.getListBuilder.addAllValues(values.asJava)
      case MapType(keyType, valueType, _) =>
        val map = value.asInstanceOf[MapData]
        if (map.numElements() == 0) b.setEmptyMap(proto.getMap)
        elements(map.keyArray(), keyType, proto.getMap.getKey)
          .lazyZip(elements(map.valueArray(), valueType, proto.getMap.getValue))
          .foreach(b.getMapBuilder.addKeyValuesBuilder().setKey(_).setValue(_))
      case s: StructType =>
        val row = value.asInstanceOf[InternalRow]
        val fields = s.map(_.dataType).zipWithIndex.map { case (field, i) =>
          encode(
            if (row.isNullAt(i)) null else row.get(i, field),
            field,
            proto.getStruct.getTypes(i))
        }
        b.getStructBuilder.addAllFields(fields.asJava)
      case Variants() =>
        b.mergeFrom(encode(Variants.toRow(value), Variants.Stored, proto))
          .setTypeVariationReference(Types.VariantVariation)
      case other => throw new IllegalArgumentException(s"$value is not of the type ${other.sql}")
    }): Unit
    b.build()
  }

  private def elements(array: ArrayData, element: DataType, proto: Type): Seq[Literal] =
    Seq.tabulate(array.numElements()) { i =>
      encode(if (array.isNullAt(i)) null else array.get(i, element), element, proto)
    }
}
