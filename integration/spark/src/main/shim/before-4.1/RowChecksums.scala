package org.apache.spark.sql.accel.shim

import org.apache.spark.scheduler.MapStatus
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.storage.BlockManagerId

/** Before 4.1, Spark does not compare the rows that two attempts at a map task wrote. */
private[accel] object RowChecksums {
  def areCompared(conf: SQLConf): Boolean = false

  def status(server: BlockManagerId, sizes: Array[Long], mapId: Long, checksum: Long): MapStatus =
    MapStatus(server, sizes, mapId)
}
