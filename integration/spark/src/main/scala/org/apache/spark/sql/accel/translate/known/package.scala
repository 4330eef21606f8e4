package org.apache.spark.sql.accel.translate

/**
 * Lists the fields and the settings of Spark's operators that the translation has been checked
 * against, in all the supported versions. Whatever is not listed makes the operator fall back, so a
 * newer release or a vendor's build cannot change an operator's meaning unnoticed.
 * `KnownOperatorsSuite` fails when the Spark that it runs on has something that is not listed.
 */
package object known {
  private[known] def words(text: String): Set[String] = text.split("\\s+").filter(_.nonEmpty).toSet
}
