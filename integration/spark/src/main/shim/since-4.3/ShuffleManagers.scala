package org.apache.spark.sql.accel.shim

import org.apache.spark.SparkEnv
import org.apache.spark.shuffle.ShuffleManager

private[accel] object ShuffleManagers {

  /** The manager of ordinary shuffles, whose files are complete before any task reads them. */
  def blocking: ShuffleManager = SparkEnv.get.blockingShuffleManager
}
