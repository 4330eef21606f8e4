package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.expressions.{Expression, TimestampAddInterval}

private[accel] object Timestamps {

  /** The sum of a timestamp and a day-time or calendar interval. */
  type AddInterval = TimestampAddInterval

  def addInterval(start: Expression, interval: Expression, zone: Option[String]): Expression =
    TimestampAddInterval(start, interval, zone)
}
