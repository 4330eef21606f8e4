package org.apache.spark.sql.accel.translate.functions

import scala.reflect.ClassTag

import org.apache.spark.sql.accel.shim.Timestamps
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{CalendarIntervalType, DecimalType, StringType}
import org.apache.spark.unsafe.types.CalendarInterval

/** Functions of dates, timestamps and intervals. */
private[functions] object DatetimeFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    // Fields of dates and timestamps
    plain[Year]("year"),
    plain[Quarter]("quarter"),
    plain[Month]("month"),
    plain[DayOfMonth]("day"),
    plain[DayOfYear]("dayofyear"),
    plain[DayOfWeek]("dayofweek"),
    plain[WeekDay]("weekday"),
    plain[WeekOfYear]("weekofyear"),
    plain[YearOfWeek]("yearofweek"),
    zoned[Hour]("hour"),
    zoned[Minute]("minute"),
    zoned[Second]("second"),
    zoned[SecondWithFraction]("second_with_fraction"),
    plain[MakeDate]("make_date"),
    zoned[MakeTimestamp]("make_timestamp").options { e =>
      Zones.namedBy(e.timezone.toSeq: _*).diff(Zones.of(e))
    },
    // Conversions to and from Unix time
    plain[UnixDate]("unix_date"),
    plain[DateFromUnixDate]("date_from_unix_date"),
    plain[UnixSeconds]("unix_seconds"),
    plain[UnixMillis]("unix_millis"),
    plain[UnixMicros]("unix_micros"),
    plain[SecondsToTimestamp]("timestamp_seconds"),
    plain[MillisToTimestamp]("timestamp_millis"),
    plain[MicrosToTimestamp]("timestamp_micros"),
    plain[PreciseTimestampConversion]("precise_timestamp_conversion"),
    // Formatting and parsing
    patterned[DateFormatClass]("date_format"),
    patterned[FromUnixTime]("from_unixtime"),
    parsing[GetTimestamp]("to_timestamp").ignoring("suggestedFuncOnFail"),
    parsing[UnixTimestamp]("unix_timestamp"),
    parsing[ToUnixTimestamp]("to_unix_timestamp"),
    // Time zones
    plain[FromUTCTimestamp]("from_utc_timestamp").options(e => Zones.namedBy(e.right)),
    plain[ToUTCTimestamp]("to_utc_timestamp").options(e => Zones.namedBy(e.right)),
    plain[ConvertTimezone]("convert_timezone").options(e => Zones.namedBy(e.sourceTz, e.targetTz)),
    // Truncation and addition
    plain[TruncDate]("trunc"),
    zoned[TruncTimestamp]("date_trunc").following(Behaviours.RepeatedMidnight),
    plain[LastDay]("last_day"),
    plain[NextDay]("next_day"),
    plain[DateAdd]("date_add"),
    plain[DateSub]("date_sub"),
    plain[AddMonths]("add_months"),
    plain[DateAddYMInterval]("add_months"),
    zoned[TimestampAdd]("timestampadd"),
    zoned[TimestampAddYMInterval]("add_interval"),
    plusConstant[Timestamps.AddInterval],
    zoned[Timestamps.AddInterval]("add_interval"),
    plusConstant[DateAddInterval],
    // Differences
    plain[DateDiff]("datediff"),
    zoned[MonthsBetween]("months_between"),
    zoned[TimestampDiff]("timestampdiff"),
    plain[SubtractDates]("subtract_dates"),
    zoned[SubtractTimestamps]("subtract_timestamps"),
    // Intervals
    plain[MakeYMInterval]("make_ym_interval"),
    plain[MakeDTInterval]("make_dt_interval"),
    multiplying[MultiplyYMInterval],
    multiplying[MultiplyDTInterval],
    plain[DivideYMInterval]("divide_interval"),
    plain[DivideDTInterval]("divide_interval"),
    plain[ExtractANSIIntervalYears]("interval_years"),
    plain[ExtractANSIIntervalMonths]("interval_months"),
    plain[ExtractANSIIntervalDays]("interval_days"),
    plain[ExtractANSIIntervalHours]("interval_hours"),
    plain[ExtractANSIIntervalMinutes]("interval_minutes"),
    plain[ExtractANSIIntervalSeconds]("interval_seconds")
  )

  private def multiplying[T <: BinaryExpression: ClassTag]: Entry[T] =
    plain[T]("multiply_interval").when(
      e => !e.right.dataType.isInstanceOf[DecimalType] || Behaviours.DecimalRounding.isUsual,
      Entry.UnknownBehaviour)

  private def zoned[T <: TimeZoneAwareExpression: ClassTag](name: String): Entry[T] =
    plain[T](name).options(Zones.of)

  private def patterned[T <: TimeZoneAwareExpression: ClassTag](name: String): Entry[T] =
    zoned[T](name).options { _ =>
      Seq("time_parser_policy" -> SQLConf.get.legacyTimeParserPolicy.toString)
    }

  /**
   * An entry for a function that parses a timestamp. Spark's `ToTimestamp` ignores the pattern if
   * the input is already a date or a timestamp, so the pattern is passed only with a string.
   */
  private def parsing[T <: ToTimestamp: ClassTag](name: String): Entry[T] =
    patterned[T](name)
      .when(_.right.isInstanceOf[Literal], "its format is not a constant")
      .arguments(e => if (e.left.dataType.isInstanceOf[StringType]) e.children else Seq(e.left))

  /**
   * An entry that adds a constant `CalendarInterval` to a date or a timestamp. The engine has no
   * such type, so the interval's months, days and microseconds are passed as options.
   */
  private def plusConstant[T <: BinaryExpression with TimeZoneAwareExpression: ClassTag] =
    zoned[T]("add_interval")
      .when(e => calendarFields(e.right).nonEmpty, "its calendar interval is not a constant")
      .arguments(e => Seq(e.left))
      .options(e => calendarFields(e.right))

  private def calendarFields(interval: Expression): Options = interval match {
    case Literal(value: CalendarInterval, CalendarIntervalType) =>
      Seq(
        "months" -> value.months.toString,
        "days" -> value.days.toString,
        "microseconds" -> value.microseconds.toString)
    case _ => Nil
  }
}
