package org.apache.spark.sql.accel.rescue

import org.apache.spark.{MapOutputTrackerMaster, SparkEnv}
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.functions.{col, udf}
import org.apache.spark.sql.internal.SQLConf

/** Spark must not take a rescue for a change in a map task's rows, since it would fail the job. */
class RescuedChecksumSuite extends RescuingSuite {
  test("a rescued map task has the checksum of a native one") {
    def tracker = SparkEnv.get.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
    val columns = Seq("nullif(id % 3, 0)", "id / 7", "string(id)", "cast(-id as decimal(30, 2))") ++
      Seq("id > 9", "array(id, null)", "named_struct('a', int(id))", "map(id, 'x')")
    def checksums() = {
      val rows = spark.range(0, 500, 1, 2).selectExpr("id as n" +: columns: _*)
      val query = rows.repartition(3, udf((id: Long) => id).apply(col("n")))
      query.collect()
      val shuffle = planOf(query).all[AccelShuffleExchangeExec].head.shuffleId
      tracker.shuffleStatuses(shuffle).mapStatuses.map(_.checksumValue).toSeq
    }
    withConf(SQLConf.SHUFFLE_CHECKSUM_MISMATCH_FULL_RETRY_ENABLED.key -> "true") {
      val native = checksums()
      assert(native.distinct.size == 2)
      assert(rescuesWith("PANIC,1")(assert(checksums() == native)).nonEmpty)
    }
  }
}
