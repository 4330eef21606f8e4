package org.apache.spark.sql.accel.testing

import org.apache.spark.SPARK_VERSION
import org.apache.spark.util.VersionUtils

/** The version of the Spark under test. */
object SparkVersion {

  /** Whether it is `version`, such as 4.0, or a later one. */
  def since(version: String): Boolean =
    Ordering[(Int, Int)]
      .gteq(VersionUtils.majorMinorVersion(SPARK_VERSION), VersionUtils.majorMinorVersion(version))

  /** Whether it is the release on which the SQL cases' expected errors were written down. */
  def isReference: Boolean = SPARK_VERSION == "4.1.2"
}
