package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.accel.shim.{SparkSettings, Variants}
import org.apache.spark.sql.catalyst.expressions.{Cast, TimeZoneAwareExpression, ToPrettyString}
import org.apache.spark.sql.catalyst.expressions.UnaryExpression
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** Conversions between types. */
private[functions] object CastFunctions extends FunctionTable {
  private val BinaryStyle = "spark.sql.binaryOutputStyle"

  val entries: Seq[Entry[_]] = Seq(
    converting(plain[Cast]("cast"))
      // VariantFunctions has the entries for these casts, and refuses them only for this reason.
      .when(
        e => !Variants.unapply(e.child.dataType) || Variants.unapply(e.dataType),
        s"it reads a VARIANT and ${SQLConf.LEGACY_ALLOW_NEGATIVE_SCALE_OF_DECIMAL_ENABLED.key} is true"
      )
      .following(Behaviours.TimestampToInteger, readsTimestamp(_)(_.isInstanceOf[IntegralType]))
      .following(Behaviours.TimestampToDecimal, readsTimestamp(_)(_.isInstanceOf[DecimalType]))
      .when(
        e => !prints(e)(isNested) || !SQLConf.get.getConf(SQLConf.LEGACY_COMPLEX_TYPES_TO_STRING),
        s"${SQLConf.LEGACY_COMPLEX_TYPES_TO_STRING.key} is true")
      .when(
        e =>
          !reads(e)(_.isInstanceOf[DecimalType]) || !SQLConf.get.allowNegativeScaleOfDecimalEnabled,
        s"${SQLConf.LEGACY_ALLOW_NEGATIVE_SCALE_OF_DECIMAL_ENABLED.key} is true"
      ),
    converting(plain[ToPrettyString]("to_pretty_string"))
      .when(
        e => !prints(e)(_ == BinaryType) || SparkSettings.get(SQLConf.get, BinaryStyle).isEmpty,
        s"$BinaryStyle is set")
  )

  private def converting[T <: UnaryExpression with TimeZoneAwareExpression](entry: Entry[T]) =
    entry
      .when(
        e =>
          !prints(e)(
            _ == DateType) || SQLConf.get.legacyTimeParserPolicy != LegacyBehaviorPolicy.LEGACY,
        s"it formats a date and ${SQLConf.LEGACY_TIME_PARSER_POLICY.key} is LEGACY"
      )
      .options { e =>
        val zoned = (parts(e.child.dataType) ++ parts(e.dataType)).contains(TimestampType)
        (if (zoned) Zones.of(e) else Nil) ++
          fields("from_interval", e.child.dataType) ++ fields("to_interval", e.dataType)
      }

  /**
   * An option that names the units of the intervals in a type, such as "day to second", which
   * Substrait's types do not record. It is left out unless all those intervals have the same units.
   */
  private def fields(option: String, dataType: DataType): Options =
    parts(dataType).collect { case interval: AnsiIntervalType =>
      interval.typeName
    }.distinct match {
      case Seq(name) => Seq(option -> name.stripPrefix("interval "))
      case _ => Nil
    }

  /** Whether `e` formats as a string a value that is, or contains, a type that passes `test`. */
  private def prints(e: UnaryExpression)(test: DataType => Boolean): Boolean =
    pairs(e.child.dataType, e.dataType).exists { case (from, to) =>
      to == StringType && parts(from).exists(test)
    }

  /** Whether `e` parses a string into a type that passes `test`. */
  private def reads(e: UnaryExpression)(test: DataType => Boolean): Boolean =
    pairs(e.child.dataType, e.dataType).exists { case (from, to) => from == StringType && test(to) }

  /** Whether `e` converts a timestamp to a type that passes `test`. */
  private def readsTimestamp(e: UnaryExpression)(test: DataType => Boolean): Boolean =
    pairs(e.child.dataType, e.dataType).exists { case (from, to) =>
      from == TimestampType && test(to)
    }

  /**
   * The conversions of single values that a cast consists of. A cast from MAP<INT, DATE> to
   * MAP<BIGINT, STRING> consists of INT to BIGINT, and DATE to STRING.
   */
  private def pairs(from: DataType, to: DataType): Seq[(DataType, DataType)] =
    if (isNested(to)) children(from).zip(children(to)).flatMap((pairs _).tupled)
    else Seq(from -> to)

  private def isNested(dataType: DataType): Boolean =
    dataType.isInstanceOf[StructType] || children(dataType).nonEmpty

  private def parts(dataType: DataType): Seq[DataType] =
    dataType +: children(dataType).flatMap(parts)

  private def children(dataType: DataType): Seq[DataType] = dataType match {
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(key, value)
    case struct: StructType => struct.map(_.dataType)
    case _ => Nil
  }
}
