package org.apache.spark.sql.accel.sql

import scala.collection.mutable

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.shim.Streaming.EventTimeWatermarkExec
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan, Streaming}
import org.apache.spark.sql.execution.{CollectMetricsExec, FileSourceScanExec, FilterExec}
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming.Trigger

/** Streaming queries give Spark's rows and reports, whichever engine wrote the checkpoint. */
class StreamSuite extends AccelSuite with Streaming {

  /**
   * Compares a query that runs with Accel on or off in each instalment with one that Spark runs
   * throughout. Returns Accel's plans.
   */
  private def check(enabled: Seq[Boolean], format: String = "parquet")(
      query: DataFrame => DataFrame): Seq[ExecutedPlan] = {
    def run(enabled: Seq[Boolean]) = {
      val batches = mutable.Buffer.empty[(Long, Seq[Seq[String]])]
      val keep: (DataFrame, Long) => Unit = { (batch, id) =>
        batches += id -> batch.rdd.glom().collect().toSeq.map(_.map(_.toString).toSeq.sorted)
      }
      (stream(enabled, format)(query(_).writeStream.foreachBatch(keep)), batches)
    }
    val (sparks, expected) = run(enabled.map(_ => false))
    val (accels, actual) = run(enabled)
    assert(expected.exists(_._2.flatten.nonEmpty))
    assert(actual == expected)
    assert(accels.progress == sparks.progress)
    accels.plans.filter(_.native[FileSourceScanExec].nonEmpty).ensuring(_.nonEmpty, accels.plans)
  }

  private def assertOnlyStateOnSpark(plans: Seq[ExecutedPlan]): Unit = for (plan <- plans) {
    assert(plan.native[ShuffleExchangeExec].nonEmpty, plan)
    assert(plan.native[EventTimeWatermarkExec].nonEmpty, plan)
    assert(
      plan.reasons.nonEmpty && plan.reasons.forall(_.contains("keeps the state")),
      plan.reasons)
  }

  private def recent(events: DataFrame) = events.withWatermark("time", "2 minutes")

  test("a stateless query is all native, and counts the rows that its filter and join drop") {
    table(
      "teams",
      spark.range(0, 4, 1, 1).selectExpr("int(id) AS k", "concat('team ', id) AS team"))
    val plans = check(Seq(true, true)) { events =>
      recent(events)
        .where("amount > 3")
        .join(broadcast(spark.table("teams")), "k")
        .observe("kept", count(lit(1)), sum("amount"), max("team"))
        .selectExpr("id", "upper(name)", "team", "time")
    }
    for (plan <- plans) {
      plan.assertNative()
      assert(plan.native[BroadcastHashJoinExec].nonEmpty && plan.native[FilterExec].nonEmpty)
      assert(plan.native[CollectMetricsExec].nonEmpty)
    }
  }

  test("a stream of text files counts the rows that Spark's parser would yield") {
    for (format <- Seq("json", "csv")) {
      check(Seq(true), format)(_.where("k > 2 AND (id < 400 OR name = 'name 1') AND id % 2 = 0"))
        .foreach(_.assertNative())
    }
  }

  test("the watermark advances although an empty table joins no row") {
    table("nobody", spark.range(0, 4, 1, 1).selectExpr("int(id) AS k"))
    withConf("spark.sql.adaptive.enabled" -> "false") {
      check(Seq(true)) { events =>
        val joined = recent(events).join(broadcast(spark.table("nobody").where("k % 9 = 8")), "k")
        joined.select("id").union(events.select("id"))
      }.foreach(_.assertNative())
    }
  }

  test("each engine resumes the other's windowed aggregate") {
    val plans = check(Seq(true, false, true)) {
      recent(_)
        .groupBy(window(col("time"), "3 minutes", "1 minute"), col("k"), col("name"))
        .agg(count("*"), sum("amount"), avg("id"), max("time"))
    }
    assertOnlyStateOnSpark(plans)
    assert(plans.forall(_.native[HashAggregateExec].size == 1))
  }

  test("dropDuplicates keeps the same rows") {
    assertOnlyStateOnSpark(check(Seq(false, true))(recent(_).dropDuplicates("k", "name", "amount")))
  }

  test("sessions") {
    assertOnlyStateOnSpark(check(Seq(true)) {
      recent(_).groupBy(col("k"), session_window(col("time"), "12 seconds")).agg(sum("id"))
    })
  }

  test("a join of two streams") {
    assertOnlyStateOnSpark(check(Seq(true)) { events =>
      val later = recent(events).selectExpr("id - 70 AS id", "time AS later", "name AS other")
      recent(events).join(later, "id").drop("later")
    })
  }

  test("a sink of Spark's gets the rows of a native plan") {
    val run = stream(Seq(true)) {
      _.where("k = 1").select("id").writeStream.format("memory").queryName("ones")
    }
    assert(run.plans.forall(_.native[FilterExec].nonEmpty) && run.plans.nonEmpty)
    val expected = (0L until 600).filter(id => id * 7 % 11 == 1 && id % 97 != 0)
    assert(spark.table("ones").collect().toSeq == expected.map(Row(_)))
  }

  test("continuous processing stays with Spark") {
    val rows = spark.readStream.format("rate").option("numPartitions", 1).load().where("value > 1")
    val query = rows.writeStream.format("noop").trigger(Trigger.Continuous(1000L)).start()
    def last = Seq("streamingQuery", "lastExecution")
      .foldLeft[AnyRef](query)((owner, name) => owner.getClass.getMethod(name).invoke(owner))
      .asInstanceOf[org.apache.spark.sql.execution.QueryExecution]
    try {
      while (last == null && !query.awaitTermination(20)) {}
      val reasons = new ExecutedPlan(last.executedPlan).reasons
      assert(reasons.nonEmpty && reasons.forall(_.contains("only in micro-batches")), reasons)
    } finally query.stop()
  }
}
