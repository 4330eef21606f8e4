package org.apache.spark.sql.accel.runtime

import org.apache.spark.sql.accel.pool.Reservation

/**
 * The memory that one running fragment has reserved. Only the thread that holds the lock of the
 * fragment's [[Run]] may change it.
 *
 * @param reservation absent on the driver, which has no task to charge, and grants every request
 */
private final class Memory(reservation: Option[Reservation]) {
  var peak = 0L

  /** The bytes requested and granted when a grant last fell short. */
  var shortfall: (Long, Long) = (0, 0)

  /** Returns the bytes granted. If they are fewer than it asked for, the sidecar spills. */
  def reserve(bytes: Long): Long = reservation.fold(bytes) { reservation =>
    val granted = reservation.reserve(bytes)
    peak = peak.max(reservation.held)
    if (granted < bytes) shortfall = (bytes, granted)
    granted
  }

  /** Gives back `bytes` of the reservation, or all of it if it is smaller. */
  def release(bytes: Long): Unit = reservation.foreach(_.release(bytes))
}
