package org.apache.spark.sql.accel.sql

import java.time.{ZoneId, ZoneOffset}

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import org.apache.spark.sql.Encoders
import org.apache.spark.sql.accel.testing.{AccelSuite, SparkApi}
import org.apache.spark.sql.catalyst.expressions.ToPrettyString

/** Time zone conversions and the formatting of `show`, whose tests need Scala and not just SQL. */
class ConversionSuite extends AccelSuite {

  test("each of the JVM's daylight saving rules changes the offset at the same second as Java") {
    val zones = ZoneId.getAvailableZoneIds.asScala.toSeq.sorted
      .map(ZoneId.of)
      .distinctBy(_.getRules.getTransitionRules)
    val seconds = for {
      rules <- zones.map(_.getRules)
      year <- Seq(2040, 2399, 2400, 2401, 2409, 2410, 2411, 2426, 99999)
      change <- rules.getTransitions.asScala.takeRight(9) ++
        rules.getTransitionRules.asScala.map(_.createTransition(year))
      local = Seq(change.getDateTimeBefore, change.getDateTimeAfter)
      edge <- change.toEpochSecond +: local.map(_.toEpochSecond(ZoneOffset.UTC))
      second <- Seq(edge - 1, edge)
    } yield second
    table("edges", spark.createDataset(seconds.distinct)(Encoders.scalaLong).toDF("s"))
    val shifts =
      for (zone <- zones; way <- Seq("from", "to"))
        yield s"sum(unix_seconds(${way}_utc_timestamp(timestamp_seconds(s), '$zone')) - s)"
    checkNative(spark.table("edges").selectExpr(shifts: _*))
  }

  test("values print for show as in Spark") {
    val values = Seq(
      "id",
      "id / 3",
      "CAST(id * 1e-9 AS DECIMAL(20, 10))",
      "timestamp_millis(id)",
      "unhex(repeat('0aff', id))",
      "make_dt_interval(id, 1)",
      "array(map(id, NULLIF(id, 0) > 1), NULL)",
      "struct(date_from_unix_date(int(id)), 'text', NULLIF(id, 1))"
    )
    val columns = values.zipWithIndex.map { case (value, i) => s"IF(id = 3, NULL, $value) AS c$i" }
    table("shown", spark.range(4).selectExpr(columns: _*))
    val shown = spark.table("shown")
    val pretty = shown.queryExecution.analyzed.output.map(ToPrettyString(_))
    checkNative(shown.select(pretty.map(SparkApi.column): _*))
  }
}
