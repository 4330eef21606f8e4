package org.apache.spark.sql.accel.runtime

import java.io.IOException

import scala.collection.mutable

import io.accel.proto.Region

import org.apache.spark.SparkException
import org.apache.spark.sql.accel.boundary.MappedRegion
import org.apache.spark.sql.accel.sidecar.Connection

/**
 * The shared-memory regions that one running fragment has mapped. The sidecar gives each region a
 * slot number. When it replaces a region by a larger one, it reuses the number, and the old region
 * is unmapped.
 */
private final class Regions(connection: Connection) {
  private val slots = mutable.LongMap.empty[MappedRegion]

  def apply(region: Region): MappedRegion =
    slots.get(region.getSlot).filter(_.id == region.getId).getOrElse {
      slots.remove(region.getSlot).foreach(_.unmap())
      // A memfd's path disappears with its process, so a failure here may mean that the sidecar
      // died.
      val mapped =
        try MappedRegion(region)
        catch {
          case e: IOException =>
            throw connection.lossOr(
              SparkException.internalError(s"Accel cannot share memory: $e", e))
        }
      slots(region.getSlot) = mapped
      mapped
    }

  def unmap(): Unit = {
    slots.values.foreach(_.unmap())
    slots.clear()
  }
}
