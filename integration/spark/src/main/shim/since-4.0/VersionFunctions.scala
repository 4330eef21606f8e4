package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.translate.refuseIf
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, ListAgg}
import org.apache.spark.sql.catalyst.expressions.json.{JsonExpressionUtils, StructsToJsonEvaluator}
import org.apache.spark.sql.catalyst.expressions.objects.Invoke
import org.apache.spark.sql.catalyst.expressions.url.ParseUrlEvaluator
import org.apache.spark.sql.types.{DataType, StringType}

/** The functions that Spark 4.0 added, or began to replace with a call of a method. */
private[translate] object VersionFunctions extends FunctionTable {
  override lazy val aggregates: Seq[AggregateEntry[_ <: AggregateFunction]] =
    Seq(aggregate[ListAgg]("listagg").option("saves_keys", _.needSaveOrderValue))

  lazy val entries: Seq[Entry[_]] = aggregates.map(_.entry) ++ Seq(
    plain[DayName]("dayname"),
    plain[MonthName]("monthname"),
    plain[GetJsonObject]("get_json_object"),
    plain[JsonTupleRows]("json_tuple"),
    static[JsonExpressionUtils]("lengthOfJsonArray", "json_array_length"),
    static[JsonExpressionUtils]("jsonObjectKeys", "json_object_keys"),
    JsonFunctions.toJson(invoked[StructsToJsonEvaluator]("to_json"))(
      writer(_).options,
      writer(_).inputSchema,
      writer(_).timeZoneId),
    invoked[ParseUrlEvaluator]("parse_url").ignoring("url", "extractPart", "pattern"),
    static[Encode]("encode", "encode"),
    static[StringDecode]("decode", "decode"),
    static[UrlCodec.type]("encode", "url_encode"),
    static[UrlCodec.type]("decode", "url_decode"),
    static[ExpressionImplUtils]("validateUTF8String", "validate_utf8"),
    static[ExpressionImplUtils]("tryValidateUTF8String", "try_validate_utf8"),
    isValidUtf8
  )

  /** The type that `e` prints, if it is a call of `to_json`. */
  def inputOfToJson(e: Expression): Option[DataType] = Some(e).collect {
    case call: Invoke if Key.of(call).owner == classOf[StructsToJsonEvaluator] =>
      writer(call).inputSchema
  }

  /** Whether the generated code of `e`, unlike its `eval`, evaluates arguments after a null one. */
  def generatesAllArguments(e: Expression): Boolean = false

  /** The argument of `e` that its generated code reads without a look at the null flag. */
  def uncheckedArgument(e: Expression): Option[Expression] = Some(e).collect {
    case insert: ArrayInsert => insert.itemExpr
    case JsonTupleRows(json +: _) => json
  }

  private def writer(e: Invoke) = evaluator[StructsToJsonEvaluator](e)

  /**
   * Spark's `IsValidUTF8` becomes an `Invoke` of `isValid` on the string itself. The target is not
   * a constant evaluator object, so `FunctionTable.invoked` cannot make this entry.
   */
  private def isValidUtf8 = Entry[Invoke](
    Key(classOf[Invoke]),
    "is_valid_utf8",
    _.children,
    _ => None,
    guard = e =>
      refuseIf(
        e.functionName != "isValid" || e.targetObject.dataType != StringType,
        FunctionNames.unsupported(e))
  )
}
