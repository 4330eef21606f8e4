package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.expressions.{Expression, TimeAdd}

private[accel] object Timestamps {

  /** The sum of a timestamp and a day-time or calendar interval. */
  type AddInterval = TimeAdd

  def addInterval(start: Expression, interval: Expression, zone: Option[String]): Expression =
    TimeAdd(start, interval, zone)
}
