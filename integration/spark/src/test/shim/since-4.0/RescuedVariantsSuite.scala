package org.apache.spark.sql.accel.rescue

import org.apache.spark.sql.Row
import org.apache.spark.sql.accel.testing.SparkVersion
import org.apache.spark.sql.types.{StructType, VariantType}
import org.apache.spark.unsafe.types.VariantVal

/** Each engine reads the VARIANT values that the other has put in frames and aggregation buffers. */
class RescuedVariantsSuite extends RescuingSuite {
  private val value =
    """parse_json(IF(id % 9 = 0, NULL, concat('{"k', id % 4, '": [', id, ']}')))"""
  private val wide = (1 to 100).map(i => s"id + $i").mkString(", ")

  for ((what, query) <- Seq(
      "frames" -> s"SELECT /*+ REPARTITION(3, id) */ id, $value, array($value) FROM facts",
      "packed rows" -> s"SELECT /*+ REPARTITION(3, id) */ id, $value, $wide FROM facts",
      "buffers" -> s"SELECT id, collect_list($value) FROM facts GROUP BY id"
    )) {
    test(s"in $what") {
      facts(200)
      withConf("spark.sql.adaptive.enabled" -> "false") {
        assert(rescuesWith("MEMORY,1,1")(checkNative(spark.sql(query))).nonEmpty)
      }
    }
  }

  test("a write leaves a value that Spark alters as it shreds to Spark") {
    assume(SparkVersion.since("4.1") && !SparkVersion.since("4.3"))
    val notUtf8 = new VariantVal(Array[Byte](5, -1), Array[Byte](1, 0, 0))
    val rows = java.util.List.of(Row(notUtf8))
    withConf("spark.sql.variant.writeShredding.enabled" -> "false") {
      table("plain", spark.createDataFrame(rows, new StructType().add("v", VariantType)))
    }
    val (sparks, accels) = (tempPath(), tempPath())
    onSpark(spark.table("plain").write.parquet(sparks))
    assert(rescuesOf(spark.table("plain").write.parquet(accels)).nonEmpty)
    assert(spark.read.parquet(accels).collect().toSeq == spark.read.parquet(sparks).collect().toSeq)
  }
}
