package org.apache.spark.sql.accel.rescue

/** Each engine merges the serialized aggregation buffers that the other one has written. */
class SerializedBuffersSuite extends RescuingSuite {

  /** One file, so that the only map task is partition 0. Most of each group's values tie. */
  private lazy val rows: Unit = {
    val columns = Seq(
      "id",
      "id % 60 as k",
      "nullif(hash(id) % 900, 0) as n",
      "repeat(string(hash(id) % 700), id % 5) as s",
      "cast(hash(id) % 500 as decimal(30, 2)) as wide")
    table("rows", spark.range(0, 9000, 1, 1).selectExpr(columns: _*))
  }

  private val calls = Seq(
    "mode(n), mode(s), mode(n / 7), mode(wide, true), mode(n > 0)",
    "listagg(s, ','), listagg(binary(s)) within group (order by binary(s) desc)",
    "listagg(s, ',') within group (order by n desc, wide), percentile(wide, 0.3), collect_list(s)"
  )

  // Failing partition 0 moves the map task to Spark, and leaves two of three reduce tasks native.
  // Failing partition 1 moves only a reduce task.
  for (call <- calls; (partition, stage) <- Seq(0 -> "partial", 1 -> "final")) {
    test(s"Spark runs the $stage stage of $call") {
      rows
      withConf("spark.sql.adaptive.enabled" -> "false") {
        val rescues = rescuesWith(s"MEMORY,1,$partition") {
          checkNative(spark.sql(s"select k, $call from rows group by k"))
        }
        assert(rescues.nonEmpty)
      }
    }
  }
}
