package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.Literal.TrueLiteral
import org.apache.spark.sql.types.DataType

/**
 * The functions that have another class or other arguments in Spark 3.5 than later. The engine takes
 * the arguments of Spark 4, so some entries add the constants that stand for Spark 3.5's behaviour.
 */
private[translate] object VersionFunctions extends FunctionTable {
  lazy val entries: Seq[Entry[_]] = Seq(
    plain[ArrayAppend]("array_insert")
      .arguments(e => Seq(e.left, Literal(-1), e.right)),
    withSimpleRest(plain[GetJsonObject]("get_json_object")),
    withSimpleRest(plain[JsonTupleRows]("json_tuple")),
    plain[LengthOfJsonArray]("json_array_length"),
    plain[JsonObjectKeys]("json_object_keys"),
    JsonFunctions
      .toJson(plain[StructsToJson]("to_json"))(_.options, _.child.dataType, _.timeZoneId),
    withSimpleRest(plain[ParseUrl]("parse_url")),
    plain[Encode]("encode").arguments(_.children :+ TrueLiteral :+ TrueLiteral),
    plain[StringDecode]("decode").arguments(_.children :+ TrueLiteral :+ TrueLiteral),
    static[UrlCodec.type]("encode", "url_encode").arguments(_.arguments.take(1)),
    static[UrlCodec.type]("decode", "url_decode").arguments(_.arguments.take(1) :+ TrueLiteral),
    // From 3.5.2 on, Spark replaces this class with a static call, as Spark 4 does.
    plain[Base64]("base64").arguments(_.children :+ TrueLiteral)
  )

  /** The type that `e` prints, if it is a call of `to_json`. */
  def inputOfToJson(e: Expression): Option[DataType] =
    Some(e).collect { case call: StructsToJson => call.child.dataType }

  /** Whether the generated code of `e`, unlike its `eval`, evaluates arguments after a null one. */
  def generatesAllArguments(e: Expression): Boolean = e.isInstanceOf[ArrayAppend]

  /** The argument of `e` that its generated code reads without a look at the null flag. */
  def uncheckedArgument(e: Expression): Option[Expression] = Some(e).collect {
    case insert: ArrayInsert => insert.itemExpr
    case append: ArrayAppend => append.right
  }

  /** Spark 3.5 differs from the engine in which later arguments it skips if the first is null. */
  private def withSimpleRest[T <: Expression](entry: Entry[T]): Entry[T] =
    entry.when(_.children.tail.forall(_.children.isEmpty), "a later argument is computed")
}
