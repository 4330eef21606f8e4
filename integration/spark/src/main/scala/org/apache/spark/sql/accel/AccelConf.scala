package org.apache.spark.sql.accel

import java.util.concurrent.TimeUnit

import org.apache.spark.internal.config.{ConfigBuilder, ConfigEntry, OptionalConfigEntry}
import org.apache.spark.sql.internal.SQLConf.buildConf

/**
 * Accel's settings. Read a per-session setting with `SQLConf.getConf`, and an application's setting
 * with `SparkConf.get`. `SettingsPageSuite` generates `docs/settings.md` from them.
 */
object AccelConf {
  val Prefix = "spark.accel."

  /** The values of the setting `spark.accel.mode`. */
  object Modes {
    val Auto = "auto"
    val Explain = "explain"
    val Strict = "strict"
  }

  val Enabled: ConfigEntry[Boolean] = buildConf("spark.accel.enabled")
    .doc("Whether queries run on Accel. A cached table keeps the plan that it was made with.")
    .booleanConf
    .createWithDefault(true)

  val Mode: ConfigEntry[String] = buildConf("spark.accel.mode")
    .doc("`auto` runs natively what it can. `explain` runs on plain Spark, and logs what would " +
      "have been native. `strict` fails a query that falls back or would need a rescue.")
    .stringConf
    .transform(Spelling.fold)
    .checkValues(Set(Modes.Auto, Modes.Explain, Modes.Strict))
    .createWithDefault(Modes.Auto)

  val DisabledOperators: ConfigEntry[Seq[String]] = buildConf("spark.accel.disabledOperators")
    .doc("Operators to leave to Spark, with commas between them, such as `Sort,Window`.")
    .stringConf
    .toSequence
    .createWithDefault(Nil)

  val DisabledFunctions: ConfigEntry[Seq[String]] = buildConf("spark.accel.disabledFunctions")
    .doc("Functions to leave to Spark, with commas between them, such as `rlike,percentile`.")
    .stringConf
    .toSequence
    .createWithDefault(Nil)

  val DisabledRewrites: ConfigEntry[Seq[String]] = buildConf("spark.accel.disabledRewrites")
    .doc(
      "Optional rewrites to turn off, with commas between them, such as " +
        "`ShuffleJoinFilters,BroadcastJoinFilters`. They affect only speed.")
    .stringConf
    .toSequence
    .createWithDefault(Nil)

  val HotKeyRows: ConfigEntry[Long] = buildConf("spark.accel.hotKeys.minRows")
    .doc("The fewest rows for which a join's partition may be spread over several tasks.")
    .longConf
    .checkValue(_ > 0, "It must be positive. To spread nothing, disable the rewrite SpreadHotKeys.")
    .createWithDefault(100000)

  val HostExpressions: ConfigEntry[Boolean] = buildConf("spark.accel.hostExpressions")
    .doc(
      "Whether Spark evaluates the expressions that Accel cannot, inside a native fragment. " +
        "When off, their operators fall back.")
    .booleanConf
    .createWithDefault(true)

  val SearchIndex: ConfigEntry[Boolean] = buildConf("spark.accel.searchIndex")
    .doc("Whether a scan looks for its table's search index, and skips data by it.")
    .booleanConf
    .createWithDefault(true)

  val Rescue: ConfigEntry[Boolean] = buildConf("spark.accel.rescue")
    .internal()
    .doc("Whether a native task that fails runs again on Spark's operators. Tests and benchmarks " +
      "turn it off, so that a rescue cannot hide a fault.")
    .booleanConf
    .createWithDefault(true)

  val InjectedFault: ConfigEntry[Seq[String]] = buildConf("spark.accel.test.fault")
    .internal()
    .doc("Makes fragments fail, for tests: a kind (ERROR, MEMORY, PANIC or EXIT), the number of " +
      "a step, and any partitions to confine it to. `PANIC,7,0` fails step 7 of partition 0.")
    .stringConf
    .toSequence
    .createWithDefault(Nil)

  val SidecarAddress: OptionalConfigEntry[String] = ConfigBuilder("spark.accel.sidecar.address")
    .doc("Attaches to the sidecar that listens at this `unix://PATH`, instead of starting one.")
    .stringConf
    .createOptional

  val SidecarSharedDir: OptionalConfigEntry[String] = ConfigBuilder("spark.accel.sidecar.sharedDir")
    .doc(
      "A folder that Spark and the sidecar both see at this path, for the memory that they " +
        "share. Needed with an address. Without it, Linux shares a memfd.")
    .stringConf
    .createOptional

  val SidecarTimeout: ConfigEntry[Long] = ConfigBuilder("spark.accel.sidecar.timeout")
    .doc("A sidecar that is silent for this long counts as hung, and is replaced. At least 2s.")
    .timeConf(TimeUnit.SECONDS)
    .checkValue(_ >= 2, "The timeout must be at least 2s, since heartbeats come every second.")
    .createWithDefaultString("30s")

  val SidecarPath: OptionalConfigEntry[String] = ConfigBuilder("spark.accel.sidecar.path")
    .internal()
    .doc("The binary to start, instead of the one in the jar.")
    .stringConf
    .createOptional

  val CrashLimit: ConfigEntry[Int] = ConfigBuilder("spark.accel.test.crashLimit")
    .internal()
    .doc("The number of recent queries that must lose the sidecar for Accel to turn itself off. " +
      "The chaos check raises it, so that its queries stay native.")
    .intConf
    .createWithDefault(3)

  val PrivatePoolBytes: OptionalConfigEntry[Long] = ConfigBuilder("spark.accel.privatePoolBytes")
    .internal()
    .doc(
      "The size of the private pool for which the driver has made room. Executors read it, and " +
        "an application that starts from a copy of these settings does not make room again.")
    .longConf
    .createOptional

  /** Every setting above, by key. */
  def all: Seq[ConfigEntry[_]] = getClass.getMethods.toSeq
    .filter(_.getParameterCount == 0)
    .filter(getter => classOf[ConfigEntry[_]].isAssignableFrom(getter.getReturnType))
    .map(_.invoke(this).asInstanceOf[ConfigEntry[Any]])
    .sortBy(_.key)
}
