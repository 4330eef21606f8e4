package org.apache.spark.sql.accel.shim

import org.apache.spark.scheduler.MapStatus
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.storage.BlockManagerId

/** The checksums by which Spark detects that a retried map task wrote different rows. */
private[accel] object RowChecksums {
  def areCompared(conf: SQLConf): Boolean =
    conf.shuffleOrderIndependentChecksumEnabled || conf.shuffleChecksumMismatchFullRetryEnabled

  def status(server: BlockManagerId, sizes: Array[Long], mapId: Long, checksum: Long): MapStatus =
    MapStatus(server, sizes, mapId, checksum)
}
