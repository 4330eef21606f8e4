package org.apache.spark.sql.accel.translate.functions

import java.time.{Instant, ZoneId}
import java.time.zone.{ZoneOffsetTransitionRule, ZoneRules}
import java.time.zone.ZoneOffsetTransitionRule.TimeDefinition

import scala.collection.compat._
import scala.collection.concurrent.TrieMap
import scala.jdk.CollectionConverters._
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.{Expression, StringLiteral}
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression
import org.apache.spark.sql.catalyst.util.DateTimeConstants.SECONDS_PER_DAY
import org.apache.spark.sql.catalyst.util.DateTimeUtils

/**
 * Sends the JVM's rules for a time zone with a call, in the option `zone:NAME`, so that the engine
 * uses the same time zone data as Spark. The Go package `expr/zone` describes the format. The
 * engine rejects a call that needs a zone whose rules were not sent.
 */
private[translate] object Zones {
  private val regions = TrieMap.empty[ZoneId, String]

  /** The rules of the expression's time zone, which is normally the session's. */
  def of(e: TimeZoneAwareExpression): Options = e.timeZoneId.toSeq.flatMap(named)

  /** The rules of each time zone that one of `arguments` names with a string literal. */
  def namedBy(arguments: Expression*): Options =
    arguments.collect { case StringLiteral(name) => name }.distinct.flatMap(named)

  private def named(name: String): Options =
    Try(DateTimeUtils.getZoneId(name)).toOption.toSeq.map { zone =>
      val rules = zone.getRules
      val text =
        if (rules.isFixedOffset) encode(rules) else regions.getOrElseUpdate(zone, encode(rules))
      s"zone:$name" -> text
    }

  private def encode(rules: ZoneRules): String = {
    val changes = rules.getTransitions.asScala.toSeq
    val first = changes.headOption.fold(rules.getOffset(Instant.EPOCH))(_.getOffsetBefore)
    val listed = changes.lazyZip(0L +: changes.map(_.toEpochSecond)).map { (change, previous) =>
      s"${change.toEpochSecond - previous},${change.getOffsetAfter.getTotalSeconds}"
    }
    val recurring = rules.getTransitionRules.asScala.map(yearly)
    (first.getTotalSeconds.toString +: (listed ++ recurring)).mkString(" ")
  }

  private def yearly(rule: ZoneOffsetTransitionRule): String = {
    val clockOffset = rule.getTimeDefinition match {
      case TimeDefinition.UTC => 0
      case TimeDefinition.STANDARD => rule.getStandardOffset.getTotalSeconds
      case TimeDefinition.WALL => rule.getOffsetBefore.getTotalSeconds
    }
    val time =
      if (rule.isMidnightEndOfDay) SECONDS_PER_DAY.toInt else rule.getLocalTime.toSecondOfDay
    Seq(
      rule.getMonth.getValue,
      rule.getDayOfMonthIndicator,
      Option(rule.getDayOfWeek).fold(0)(_.getValue),
      time - clockOffset,
      rule.getOffsetAfter.getTotalSeconds).mkString(",")
  }
}
