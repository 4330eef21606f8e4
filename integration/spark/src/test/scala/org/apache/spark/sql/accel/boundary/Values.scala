package org.apache.spark.sql.accel.boundary

import java.math.{BigDecimal => JavaDecimal, BigInteger}

import scala.util.Random

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, GenericArrayData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Seeded random Catalyst values of every type that can pass between Spark and the sidecar. */
private object Values {
  val schema: StructType = StructType.fromDDL("""
    a boolean, b tinyint, c smallint, d int, e bigint, f float, g double, h decimal(18, 2),
    i decimal(38, 10), j string, k binary, l date, m timestamp, n timestamp_ntz, o void,
    p interval year to month, q interval day to second, r array<array<string>>,
    s map<int, decimal(19, 0)>, t struct<x: int, y: struct<z: array<bigint>, w: string, v: void>>,
    u array<struct<x: decimal(5, 5), y: map<string, binary>>>""")

  val types: Seq[DataType] = schema.map(_.dataType)

  def rows(count: Int, seed: Int): Seq[InternalRow] = {
    val random = new Random(seed)
    Seq.fill(count)(value(schema, random).asInstanceOf[InternalRow])
  }

  /** Copies rows to a form in which two rows are equal exactly if their values are. */
  def frozen(rows: Iterator[InternalRow], of: Seq[DataType] = types): List[UnsafeRow] = {
    val project = UnsafeProjection.create(of.toArray)
    rows.map(project(_).copy()).toList
  }

  private def value(dataType: DataType, random: Random): Any = {
    def bytes(count: Int) = Array.fill(count)(random.nextInt().toByte)
    def oneOf[T](choices: T*): T = choices(random.nextInt(choices.length))
    def orNull(of: DataType) = if (random.nextInt(5) == 0) null else value(of, random)
    def array(count: Int)(element: => Any) = new GenericArrayData(Array.fill[Any](count)(element))
    dataType match {
      case NullType => null
      case BooleanType => random.nextBoolean()
      case ByteType => random.nextInt().toByte
      case ShortType => random.nextInt().toShort
      case IntegerType | DateType | _: YearMonthIntervalType =>
        oneOf(Int.MinValue, Int.MaxValue, random.nextInt())
      case FloatType => oneOf(Float.NaN, -0.0f, random.nextFloat())
      case DoubleType => oneOf(Double.NaN, -0.0, random.nextGaussian())
      case d: DecimalType =>
        val limit = BigInteger.TEN.pow(d.precision)
        val any = new BigInteger(random.nextInt(128), random.self)
        val size =
          oneOf(limit.subtract(BigInteger.ONE), BigInteger.ONE.shiftLeft(63), any).mod(limit)
        Decimal(new JavaDecimal(oneOf(size, size.negate), d.scale), d.precision, d.scale)
      case StringType =>
        oneOf(
          UTF8String.fromString(random.nextString(random.nextInt(9))),
          UTF8String.fromBytes(bytes(3)))
      case BinaryType => bytes(random.nextInt(20))
      case ArrayType(element, _) => array(random.nextInt(4))(orNull(element))
      case MapType(key, element, _) =>
        val count = random.nextInt(3)
        new ArrayBasedMapData(array(count)(value(key, random)), array(count)(orNull(element)))
      case struct: StructType => InternalRow.fromSeq(struct.map(field => orNull(field.dataType)))
      case _ => oneOf(Long.MinValue, Long.MaxValue, random.nextLong())
    }
  }
}
