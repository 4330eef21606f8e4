package org.apache.spark.sql.accel.plan.rewrite

import java.util.concurrent.ConcurrentHashMap

import scala.collection.compat._

import org.apache.spark.internal.Logging
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.internal.SQLConf

/** The rewrites that a session has turned off with `spark.accel.disabledRewrites`. */
private[plan] final class DisabledRewrites(conf: SQLConf) {
  private val names = conf.getConf(AccelConf.DisabledRewrites).tapEach(DisabledRewrites.check)

  private def isDisabled(name: String): Boolean = names.exists(_.equalsIgnoreCase(name))

  val ofPlugin: Seq[Rewrite] = Rewrites.All.filter(rewrite => isDisabled(rewrite.name))

  /** The disabled rewrites that belong to the engine, under the engine's names for them. */
  val ofEngine: Seq[String] = Rewrites.EnginePasses.filter(isDisabled)

  /** Why Spark must run `op`, if its native form needs a rewrite that is disabled. */
  def fallbackReason(op: SparkPlan): Option[String] =
    ofPlugin.find(_.isNeededFor(op)).map { rewrite =>
      s"it runs natively only through the rewrite ${rewrite.name}, " +
        s"which is disabled by ${AccelConf.DisabledRewrites.key}"
    }
}

private object DisabledRewrites extends Logging {
  private val warned = ConcurrentHashMap.newKeySet[String]()

  /** Warns once about a name that is no rewrite's, and lists the valid names. */
  private def check(name: String): Unit = {
    val known = Rewrites.All.map(_.name) ++ Rewrites.EnginePasses
    if (!known.exists(_.equalsIgnoreCase(name)) && warned.add(name)) {
      logWarning(
        s"Accel has no rewrite $name, and ignores it. The rewrites are ${known.mkString(", ")}.")
    }
  }
}
