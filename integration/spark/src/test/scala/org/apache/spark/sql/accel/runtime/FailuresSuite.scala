package org.apache.spark.sql.accel.runtime

import io.accel.proto.{Failure, Settings, Task}
import io.accel.proto.Failure.Kind
import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark._
import org.apache.spark.memory.SparkOutOfMemoryError
import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.catalyst.expressions.{Add, BoundReference, EvalMode, Literal}
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum
import org.apache.spark.sql.types.IntegerType

class FailuresSuite extends AnyFunSuite {
  private val argument = BoundReference(0, IntegerType, nullable = true)
  private val sites = IndexedSeq(Add(argument, Literal(1), EvalMode.ANSI), Sum(argument))

  private def raised(failure: Failure.Builder): Throwable = Failures.toSpark(
    failure.setMessage("the details").build(),
    Fragment(Array.emptyByteArray, Settings.getDefaultInstance, Nil, sites),
    FragmentTask(Task.getDefaultInstance),
    shortfall = (100, 7)
  )

  private def of(kind: Kind) = Failure.newBuilder().setKind(kind)
  private def query(condition: String) = of(Kind.KIND_QUERY).setCondition(condition)
  private def conditionOf(e: Throwable) = Errors.condition(e.asInstanceOf[SparkThrowable])

  private def overflow(site: Int, operand: Int) = raised(
    query("ARITHMETIC_OVERFLOW")
      .putParameters("message", "from the sidecar")
      .setSite(site)
      .addOperands(Literals.toProto(operand, IntegerType).toOption.get))

  test("the site raises Spark's own error") {
    assert(overflow(site = 1, Int.MaxValue).getMessage.contains("try_add"))
  }

  test("the condition stands in for a site that is absent, cannot be evaluated or does not fail") {
    for (e <- Seq(overflow(0, Int.MaxValue), overflow(2, Int.MaxValue), overflow(1, 0))) {
      assert(e.isInstanceOf[SparkArithmeticException] && e.getMessage.contains("from the sidecar"))
    }
  }

  test("each condition has the class that Spark gives it") {
    for ((failure, expected) <- Seq(
        query("DIVIDE_BY_ZERO") -> classOf[SparkArithmeticException],
        query("CAST_OVERFLOW") -> classOf[SparkArithmeticException],
        query("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION") -> classOf[SparkArithmeticException],
        query("CAST_INVALID_INPUT") -> classOf[SparkNumberFormatException],
        query("CAST_INVALID_INPUT")
          .putParameters("targetType", "\"DATE\"") -> classOf[SparkDateTimeException],
        query("INVALID_ARRAY_INDEX") -> classOf[SparkArrayIndexOutOfBoundsException],
        query("DUPLICATED_MAP_KEY") -> classOf[SparkRuntimeException]
      )) {
      val e = raised(failure)
      assert(e.getClass == expected && conditionOf(e) == failure.getCondition)
    }
  }

  test("running out of memory is Spark's error, with the sidecar's account as its cause") {
    val e = raised(of(Kind.KIND_OUT_OF_MEMORY))
    assert(
      e.isInstanceOf[SparkOutOfMemoryError] && e.getMessage.contains("100 bytes of memory, got 7"))
    assert(e.getCause.getMessage == "the details")
  }

  test("a panic or an unknown condition is an internal error with all that the sidecar said") {
    for (e <- Seq(raised(of(Kind.KIND_INTERNAL)), raised(query("NO_SUCH_CONDITION")))) {
      assert(conditionOf(e) == "INTERNAL_ERROR" && e.getMessage.contains("the details"))
    }
  }
}
