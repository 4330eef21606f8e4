package org.apache.spark.sql.accel.translate.known

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.accel.shim.Fields
import org.apache.spark.sql.accel.translate.functions.Functions
import org.apache.spark.sql.internal.SQLConf

/**
 * Fails when the Spark under test has a field or a setting that Accel's lists lack. Read what Spark
 * does with it, and have the translation follow or refuse that, before you add it to the list.
 */
class KnownOperatorsSuite extends AnyFunSuite {
  private val families = Seq(
    KnownSettings.ofParquet,
    KnownSettings.ofText,
    KnownSettings.ofQueries,
    KnownSettings.ofVariants)

  for (known <- KnownOperators.All; owner <- Try(Class.forName(known.name))) {
    test(s"every field of ${owner.getSimpleName} is known, and every setting that it reads") {
      val fields = Fields.namesOf(owner)
      assert(fields.nonEmpty && fields.filterNot(known.fields).isEmpty, fields)
      assert(SettingsRead.by(owner) -- known.settings.keys == Set.empty)
    }
  }

  test("every setting that a native function reads is known") {
    val read = Functions.classes.flatMap(SettingsRead.by)
    assert(read(SQLConf.ANSI_ENABLED.key))
    assert(read -- KnownSettings.ofFunctions.keys -- KnownSettings.ofQueries.keys == Set.empty)
  }

  test("every legacy, Parquet, CSV, JSON, file and window setting is known") {
    val lists = families ++ KnownOperators.All.map(_.settings)
    val parquet = SQLConf.PARQUET_COMPRESSION.key
    val all = ConfigEntry.knownConfigs.keySet.asScala.toSet
    assert(all(parquet))
    assert(all.filter(key => lists.exists(_.misses(key))) == Set.empty)
  }
}
