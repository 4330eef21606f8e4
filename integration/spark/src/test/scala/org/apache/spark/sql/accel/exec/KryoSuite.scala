package org.apache.spark.sql.accel.exec

import org.apache.spark.sql.accel.testing.{AccelSuite, Answers}
import org.apache.spark.storage.StorageLevel

/** Task results and broadcasts pass through the user's serializer, which knows no class of Accel's. */
class KryoSuite extends AccelSuite {
  override protected def applicationSettings: Map[String, String] = Map(
    "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
    "spark.kryo.registrationRequired" -> "true"
  )

  private val Rows = "SELECT -id AS k, string(id) AS s, array(id, 1) AS a FROM range(0, 50, 1, 2)"

  for ((work, query) <- Seq(
      "a global sort" -> s"$Rows ORDER BY a, s, k",
      "a top-k" -> s"$Rows ORDER BY k LIMIT 5",
      "a broadcast" ->
        s"SELECT /*+ BROADCAST(b) */ * FROM ($Rows) JOIN range(9) b ON k = -id ORDER BY k",
      "a subquery" -> s"$Rows WHERE id > (SELECT avg(id) FROM range(9)) ORDER BY k"
    )) {
    test(s"$work runs when Kryo requires registration") {
      Answers.compare(spark, ordered = true)(spark.sql(query)).assertNative()
    }
  }

  test("a cache is serialized when Kryo requires registration") {
    val expected = spark.sql(Rows).collect().toSeq
    val cached = spark.sql(Rows).persist(StorageLevel.MEMORY_ONLY_SER)
    try {
      assert(cached.collect().toSeq == expected)
      checkNative(cached.where("s > '3'"))
    } finally cached.unpersist()
  }
}
