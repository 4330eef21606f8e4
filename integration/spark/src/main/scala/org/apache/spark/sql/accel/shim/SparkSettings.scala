package org.apache.spark.sql.accel.shim

import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.internal.SQLConf

/** Reads Spark's settings by key, for those that only some releases have. */
private[accel] object SparkSettings {

  /** Whether the running Spark has this setting. One that it lacks has no effect, even if set. */
  def exists(key: String): Boolean = ConfigEntry.findEntry(key) != null

  /** The value that Spark would use, or None if it lacks the setting or the setting has no value. */
  def get(conf: SQLConf, key: String): Option[String] =
    Option(ConfigEntry.findEntry(key)).map(entry => conf.getConf(entry): Any).flatMap {
      case optional: Option[_] => optional.map(_.toString)
      case value => Some(value.toString)
    }

  /** Whether the running Spark has this setting, and the session's value is not the default. */
  def isChanged(conf: SQLConf, key: String): Boolean = get(conf, key) != get(new SQLConf, key)

  def isTrue(conf: SQLConf, key: String): Boolean = get(conf, key).contains("true")
}
