package org.apache.spark.sql.accel.rescue

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.functions.col

/**
 * Rows of 100 or more columns are packed into one value in a frame, which both engines must read.
 */
class WideRowsSuite extends RescuingSuite {
  test("both engines read the packed rows that either writes") {
    val values =
      Seq("id % 2 = 0", "tinyint(-id % 99)", "smallint(-id)", "int(-id)", "float(id / 3)") ++
        Seq(
          "id / 7",
          "cast(-id as decimal(7, 2))",
          "cast(id - 99 as decimal(38, 20))",
          "array(id)") ++
        Seq("repeat('é', int(id))", "unhex(hex(id))", "timestamp_seconds(id)", "null")
    val columns =
      for (copy <- 0 until 10; (value, i) <- values.zipWithIndex)
        yield s"if(id % 11 = $copy, null, $value) as c${copy}_$i"
    def shuffled =
      spark.range(0, 200, 1, 2).selectExpr("id" +: columns: _*).repartition(2, col("id"))
    def check() = checkAnswer(shuffled.sortWithinPartitions("id"), ordered = true)

    // The sidecar writes, and Spark's sort reads.
    withConf(AccelConf.DisabledOperators.key -> "Sort")(assert(rescuesOf(check()).isEmpty))
    // One task of each stage is rescued, and the other is native.
    assert(rescuesWith("ERROR,1,1")(check()).size == 2)
  }
}
