package org.apache.spark.sql.accel.translate.functions

/** How the result of an aggregate function depends on the order in which its rows arrive. */
private[accel] sealed trait OrderDependence

private[accel] object OrderDependence {

  /** The result is exactly the same in any order, as for `count`. */
  case object Independent extends OrderDependence

  /** The result may differ only in ways that nobody relies on, such as rounding. */
  case object Incidental extends OrderDependence

  /** The result may differ only if several rows have the same key, as for `max_by`. */
  case object AmongTies extends OrderDependence

  /** The result is an array with the same elements, perhaps in another order. */
  case object ElementOrder extends OrderDependence

  /**
   * The order shows in the result, as for `first`, so the planner must keep the order in which
   * Spark's own plan would deliver the rows. This is the default, since it is always safe.
   */
  case object Full extends OrderDependence
}
