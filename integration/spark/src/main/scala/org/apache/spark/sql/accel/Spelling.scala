package org.apache.spark.sql.accel

import java.util.Locale
import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.internal.Logging
import org.apache.spark.unsafe.types.UTF8String

/**
 * Warns of misspelt names in Accel's settings: an unknown `spark.accel.*` key, or an unknown
 * operator or function in a list of disabled ones. Each name is reported once for each JVM.
 */
private[accel] object Spelling extends Logging {
  private val warned = ConcurrentHashMap.newKeySet[(String, String)]()
  private lazy val keys = AccelConf.all.map(_.key)

  /** The form in which names are compared: trimmed, and in lower case. */
  def fold(name: String): String = name.trim.toLowerCase(Locale.ROOT)

  def checkKeys(all: Iterable[String]): Unit =
    for (key <- all if fold(key).startsWith(AccelConf.Prefix) && !keys.contains(key)) {
      warn("setting", key, keys)
    }

  /**
   * Logs that Accel has no `kind` of thing ("setting", "operator" or "function") called `name`, and
   * suggests the most similar of the `known` names.
   */
  def warn(kind: String, name: String, known: Iterable[String]): Unit =
    if (warned.add(kind -> name)) {
      def folded(text: String) = UTF8String.fromString(fold(text))
      val nearest = known.toSeq.sorted.minBy(folded(_).levenshteinDistance(folded(name)))
      logWarning(s"Accel has no $kind $name, and ignores it. Did you mean $nearest?")
    }
}
