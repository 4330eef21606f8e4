package org.apache.spark.sql.accel

import org.apache.spark.SparkEnv
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils

/**
 * Hides secrets as Spark's UI does. Always redact a text before truncating it, because a truncated
 * secret may not match the pattern.
 */
private[accel] object Redaction {

  /** Replaces the parts that match `spark.sql.redaction.string.regex`. Use it for a node's name. */
  def parts(conf: SQLConf, text: String): String = Utils.redact(conf.stringRedactionPattern, text)

  /**
   * Redacts a text that may quote values: all of it is hidden if `spark.redaction.regex` matches.
   */
  def text(conf: SQLConf, text: String): String =
    if (isSecret(text)) Utils.REDACTION_REPLACEMENT_TEXT else parts(conf, text)

  /** Whether `spark.redaction.regex` matches anywhere in `text`. */
  def isSecret(text: String): Boolean =
    Utils.redact(SparkEnv.get.conf, Seq("" -> text)).head._2 != text
}
