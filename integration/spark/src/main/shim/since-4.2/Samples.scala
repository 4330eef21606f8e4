package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.execution.SampleExec

private[accel] object Samples {
  def seed(sample: SampleExec): Long = sample.resolvedSeed

  /** The sample, such that its copies draw the same rows. With no seed, each would choose one. */
  def pinned(sample: SampleExec): SampleExec = sample.copy(seed = Some(seed(sample)))
}
