package org.apache.spark.sql.accel.sql

import org.apache.spark.sql.accel.testing.AccelSuite

/** TPC-H runs fully natively, with Spark's answers. */
class TpchSuite extends AccelSuite {
  private lazy val tables: Unit = Tpch.register(spark)

  private def check(number: Int): Unit = {
    Tpch.missing.foreach(cancel(_))
    tables
    Tpch.check(spark, number)
  }

  for (number <- Tpch.Numbers) test(s"q$number")(check(number))

  // Together these queries cover subqueries, reused exchanges, a top-k, a full sort, and each kind
  // of join.
  for (number <- Seq(2, 13, 15, 16, 21)) {
    test(s"q$number without adaptive execution or broadcasts") {
      withConf(
        "spark.sql.adaptive.enabled" -> "false",
        "spark.sql.autoBroadcastJoinThreshold" -> "-1") {
        check(number)
      }
    }
  }
}
