package org.apache.spark.sql.accel.runtime

import io.accel.proto.InjectedFault

/**
 * What happens when a run of a fragment fails, and how a test makes it fail.
 *
 * @param rescue the id of the `Rescue` on the driver that a failed task should ask for help
 * @param injected the value of `AccelConf.InjectedFault`
 */
final case class FailureOptions(rescue: Option[Long] = None, injected: Seq[String] = Nil) {

  /** The fault that a test wants injected into the fragment of this partition, if any. */
  private[runtime] def fault(partition: Int): Option[InjectedFault] = injected match {
    case Seq(kind, step, partitions @ _*)
        if partitions.isEmpty || partitions.contains(partition.toString) =>
      val fault = InjectedFault.newBuilder().setKind(InjectedFault.Kind.valueOf(s"KIND_$kind"))
      Some(fault.setStep(step.toLong).build())
    case _ => None
  }
}
