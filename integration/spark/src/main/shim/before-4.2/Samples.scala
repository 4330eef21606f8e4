package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.SampleExec

private[accel] object Samples {
  def seed(sample: SampleExec): Long = sample.seed

  /** The sample, such that its copies draw the same rows. */
  def pinned(sample: SampleExec): SampleExec = sample
}
