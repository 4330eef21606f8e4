package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.translate.functions.Behaviours.DecimalRounding
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.types.DecimalType

/** Arithmetic, comparison and logic. */
private[functions] object CoreFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[Add]("add"),
    plain[Subtract]("subtract"),
    plain[Multiply]("multiply").following(DecimalRounding, ofDecimals),
    plain[Divide]("divide").following(DecimalRounding, ofDecimals),
    plain[IntegralDivide]("div"),
    plain[Remainder]("remainder"),
    plain[Pmod]("pmod"),
    plain[UnaryMinus]("negative"),
    plain[Abs]("abs"),
    plain[UnscaledValue]("unscaled_value"),
    plain[MakeDecimal]("make_decimal").ignoring("precision", "scale"),
    plain[CheckOverflow]("check_overflow"),
    plain[NormalizeNaNAndZero]("normalize_nan_and_zero"),
    plain[EqualTo]("equal"),
    plain[EqualNullSafe]("equal_null_safe"),
    plain[LessThan]("less"),
    plain[LessThanOrEqual]("less_or_equal"),
    plain[GreaterThan]("greater"),
    plain[GreaterThanOrEqual]("greater_or_equal"),
    plain[And]("and"),
    plain[Or]("or"),
    plain[Not]("not"),
    plain[IsNull]("isnull"),
    plain[IsNotNull]("isnotnull"),
    plain[IsNaN]("isnan"),
    plain[Coalesce]("coalesce"),
    plain[Greatest]("greatest"),
    plain[Least]("least"),
    plain[BloomFilterMightContain]("might_contain"),
    plain[GetStructField]("get_struct_field").ignoring("name")
  )

  private def ofDecimals(e: Expression): Boolean = e.dataType.isInstanceOf[DecimalType]
}
