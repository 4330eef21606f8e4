package org.apache.spark.sql.accel.translate.functions

import org.json4s.JsonDSL._
import org.json4s.jackson.JsonMethods.compact

import org.apache.spark.sql.catalyst.expressions.{Expression, JsonToStructs, Literal}
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** Functions that read and write JSON. */
private[translate] object JsonFunctions extends FunctionTable {
  private val NotOrdinary = "its schema has a default value, or has a date or a timestamp while " +
    s"${SQLConf.LEGACY_TIME_PARSER_POLICY.key} is LEGACY"

  lazy val entries: Seq[Entry[_]] = Seq(
    plain[JsonToStructs]("from_json")
      .when(_.options.isEmpty, "it is given options")
      .when(e => isOrdinary(e.dataType), NotOrdinary)
      .when(e => !hasCorruptRecord(e.dataType), "its schema has a column for corrupt records")
      .ignoring("options", "variantAllowDuplicateKeys")
      .options(e => describing(e.dataType, e.timeZoneId))
  )

  /** Completes the entry of `to_json`, given how to find its options, input type and time zone. */
  private[functions] def toJson[T <: Expression](entry: Entry[T])(
      options: T => Map[String, String],
      input: T => DataType,
      zone: T => Option[String]): Entry[T] = entry
    .when(options(_).isEmpty, "it is given options")
    .when(e => isOrdinary(input(e)), NotOrdinary)
    .ignoring("options")
    .options(e => describing(input(e), zone(e)))
    .options { _ =>
      val seconds = setting("spark.sql.files.supportSecondOffsetFormat", otherwise = false)
      Seq(
        "ignore_null_fields" -> SQLConf.get.jsonGeneratorIgnoreNullFields.toString,
        "offset_seconds" -> seconds.toString)
    }

  /**
   * Whether `e` is a `to_json` of a map whose keys are structs, arrays or maps. Spark's
   * `JacksonGenerator` prints such a key with `toString`, so the text depends on which class
   * happens to hold the key, such as `UnsafeRow` or `GenericInternalRow`.
   */
  def printsNestedKeys(e: Expression): Boolean =
    VersionFunctions
      .inputOfToJson(e)
      .exists(_.existsRecursively {
        case MapType(_: StructType | _: ArrayType | _: MapType, _, _) => true
        case _ => false
      })

  /**
   * All struct fields in a type: a struct's own fields first, then those nested in each of them.
   */
  def fieldsIn(dataType: DataType): Seq[StructField] = dataType match {
    case StructType(fields) => fields.toSeq ++ fields.flatMap(field => fieldsIn(field.dataType))
    case ArrayType(element, _) => fieldsIn(element)
    case MapType(_, value, _) => fieldsIn(value)
    case _ => Nil
  }

  /** The options that JSON needs and Substrait's types lack: field names, and time zone rules. */
  private def describing(dataType: DataType, zone: Option[String]): Options = {
    val zones = zone.filter(_ => dataType.existsRecursively(_ == TimestampType)).map(Literal(_))
    namesIn(dataType) +: Zones.namedBy(zones.toSeq: _*)
  }

  private[functions] def namesIn(dataType: DataType): (String, String) =
    "names" -> compact(fieldsIn(dataType).map(_.name).toList)

  /** Whether the JSON of this type depends on no column default and on no legacy date format. */
  private def isOrdinary(dataType: DataType): Boolean = {
    val legacy = SQLConf.get.legacyTimeParserPolicy == LegacyBehaviorPolicy.LEGACY
    fieldsIn(dataType).forall(_.getExistenceDefaultValue().isEmpty) &&
    !(legacy && dataType.existsRecursively(_.isInstanceOf[DatetimeType]))
  }

  private def hasCorruptRecord(dataType: DataType): Boolean =
    fieldsIn(dataType).exists(_.name == SQLConf.get.columnNameOfCorruptRecord)
}
