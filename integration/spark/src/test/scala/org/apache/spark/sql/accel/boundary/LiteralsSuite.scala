package org.apache.spark.sql.accel.boundary

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.accel.testing.SparkApi
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

class LiteralsSuite extends AnyFunSuite {
  private def literal(value: Any, of: DataType) =
    Literals.toProto(value, of).fold(fail(_), identity)

  test("every value comes back as it was") {
    val rows = Values.rows(300, seed = 1)
    val back =
      rows.iterator.map(literal(_, Values.schema)).map(Literals.fromProto(_, Values.schema))
    assert(Values.frozen(back.map(_.asInstanceOf[InternalRow])) == Values.frozen(rows.iterator))
  }

  test("a decimal is 16 bytes of little-endian two's complement") {
    val bytes = literal(Decimal("-2.57"), DecimalType(5, 2)).getDecimal.getValue.toByteArray
    assert(bytes.toSeq == Seq(-1, -2) ++ Seq.fill(14)(-1))
  }

  test("only a string that is not UTF-8 travels as binary") {
    assert(literal(UTF8String.fromString("é"), StringType).getString == "é")
    assert(literal(UTF8String.fromBytes(Array[Byte](-1)), StringType).getBinary.byteAt(0) == -1)
  }

  test("the reason names an unsupported type, however deeply it is nested") {
    for (inner <- SparkApi.NewTypes ++ Seq(CalendarIntervalType, CharType(3))) {
      val outer = new StructType().add("x", MapType(IntegerType, ArrayType(inner)))
      assert(Types.toProto(outer) == Left(s"the type ${inner.sql} is not supported"))
    }
  }
}
