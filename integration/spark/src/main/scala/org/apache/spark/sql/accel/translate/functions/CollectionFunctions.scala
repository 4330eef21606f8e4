package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.shim.SparkSettings
import org.apache.spark.sql.accel.translate.Lambdas
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.MapData
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DoubleType, FloatType, MapType}

/**
 * Functions of arrays, maps and structs. `concat`, which also takes arrays, is in `TextFunctions`.
 */
private[functions] object CollectionFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[CreateArray]("array").ignoring("useStringTypeWhenEmpty"),
    plain[CreateNamedStruct]("named_struct"),
    plain[GetArrayItem]("get_array_item"),
    lookingUp(plain[GetMapValue]("get_map_value")),
    plain[GetArrayStructFields]("get_array_struct_fields")
      .ignoring("field", "numFields", "containsNull"),
    lookingUp(plain[ElementAt]("element_at")).when(
      _.defaultValueOutOfBound.isEmpty,
      "it has a default value for an index that is out of bounds"),
    plain[Size]("size"),
    // Arrays
    plain[ArrayContains]("array_contains"),
    plain[ArrayPosition]("array_position"),
    plain[ArrayDistinct]("array_distinct"),
    plain[ArrayUnion]("array_union"),
    plain[ArrayIntersect]("array_intersect"),
    plain[ArrayExcept]("array_except"),
    plain[ArraysOverlap]("arrays_overlap"),
    plain[ArrayRemove]("array_remove"),
    // If the replacement for nulls is nullable, the result of ArrayJoin.doGenCode depends on
    // whether the other arguments are nullable too. See SparkOnlyCalls.
    plain[ArrayJoin]("array_join")
      .when(_.nullReplacement.forall(!_.nullable), "its third argument may be null"),
    plain[ArrayMin]("array_min"),
    plain[ArrayMax]("array_max"),
    plain[SortArray]("sort_array"),
    plain[Slice]("slice"),
    plain[Flatten]("flatten"),
    plain[Reverse]("reverse"),
    plain[ArrayRepeat]("array_repeat"),
    plain[ArrayInsert]("array_insert"),
    plain[ArraysZip]("arrays_zip").ignoring("names"),
    plain[Sequence]("sequence"),
    // Maps
    plain[CreateMap]("map").ignoring("useStringTypeWhenEmpty").options(dedupPolicy),
    plain[MapFromArrays]("map_from_arrays").options(dedupPolicy),
    plain[MapFromEntries]("map_from_entries").options(dedupPolicy),
    plain[MapConcat]("map_concat").options(dedupPolicy),
    plain[StringToMap]("str_to_map").options(dedupPolicy),
    plain[MapKeys]("map_keys"),
    plain[MapValues]("map_values"),
    plain[MapEntries]("map_entries"),
    // Functions that take a lambda. transform_keys has no entry, because Lambdas.fromArrays
    // rewrites it to other functions.
    plain[ArrayTransform]("transform"),
    plain[ArrayFilter]("filter"),
    plain[ArrayExists]("exists"),
    plain[ArrayForAll]("forall"),
    plain[ArrayAggregate]("aggregate"),
    plain[ZipWith]("zip_with"),
    plain[MapFilter]("map_filter"),
    plain[TransformValues]("transform_values"),
    plain[ArraySort]("array_sort")
      .when(hasDefaultComparator, "it has a custom comparator")
      .arguments(_.arguments)
      .ignoring("allowNullComparisonResult")
  )

  /**
   * From 4.2 on, Spark puts a large constant map in a hash table. Its interpreter then tells the
   * keys 0.0 and -0.0 apart, and its generated code does not.
   */
  private def lookingUp[T <: BinaryExpression](entry: Entry[T]): Entry[T] = entry.when(
    _.left match {
      case Literal(map: MapData, MapType(FloatType | DoubleType, _, _)) =>
        SparkSettings
          .get(SQLConf.get, "spark.sql.optimizer.mapLookupHashThreshold")
          .forall(map.numElements() < _.toInt)
      case _ => true
    },
    "it looks a floating-point key up in a large constant map"
  )

  private def dedupPolicy: Expression => Options =
    _ => Seq("map_key_dedup_policy" -> SQLConf.get.getConf(SQLConf.MAP_KEY_DEDUP_POLICY).toString)

  private def hasDefaultComparator(sort: ArraySort): Boolean = {
    val (parameters, body) = Lambdas.open(sort.function.asInstanceOf[LambdaFunction])
    val (x, y) = (parameters.head, parameters.last)
    // If no element can be null, Spark's optimizer simplifies array_sort's default comparator to
    // the expression below.
    val ofValues = If(LessThan(x, y), Literal(-1), If(GreaterThan(x, y), Literal(1), Literal(0)))
    body == ArraySort.comparator(x, y) || !x.nullable && body == ofValues
  }
}
