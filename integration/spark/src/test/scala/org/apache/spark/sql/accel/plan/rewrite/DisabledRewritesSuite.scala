package org.apache.spark.sql.accel.plan.rewrite

import java.nio.file.{Files, Path}

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.{AccelExec, AccelShuffleExchangeExec}
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan, Logs}
import org.apache.spark.sql.execution.{ExpandExec, FileSourceScanExec, GenerateExec, SortExec}
import org.apache.spark.sql.execution.aggregate.SortAggregateExec
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.internal.SQLConf

/** Each rewrite can be turned off by name, and the query still gives Spark's answer. */
class DisabledRewritesSuite extends AccelSuite {
  private val Rows = 50000L

  private lazy val tables: Unit = {
    val columns = Seq("id", "id % 1000 AS k", "xxhash64(id) AS v")
    table("facts", spark.range(0, Rows, 1, 2).selectExpr(columns: _*))
    table("dims", spark.range(0, 1000, 1, 1).selectExpr("id AS k", "id % 50 AS tag"))
    spark.sql("CREATE TEMP VIEW few AS SELECT * FROM dims WHERE tag = 0")
  }

  /** Checks the answer without the rewrites `disabled`. All the tables count as large. */
  private def run(disabled: String, query: String): ExecutedPlan = {
    tables
    withConf(
      AccelConf.DisabledRewrites.key -> disabled,
      SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> "64k",
      SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> "1")(checkAnswer(spark.sql(query)))
  }

  /** The plans with and without the rewrite `name`. Both must be fully native. */
  private def withAndWithout(name: String, query: String): (ExecutedPlan, ExecutedPlan) = {
    val (on, off) = (run("", query), run(name, query))
    on.assertNative()
    off.assertNative()
    (on, off)
  }

  private def mostShuffled(plan: ExecutedPlan): BigInt =
    plan.all[AccelShuffleExchangeExec].flatMap(_.runtimeStatistics.rowCount).max

  private def outputRows(nodes: Seq[AccelExec]): Long =
    nodes.map(_.metrics("numOutputRows").value).sum

  private val Joined = "SELECT * FROM facts JOIN few USING (k)"
  private val BroadcastAbove =
    "SELECT /*+ BROADCAST(few) */ * FROM facts LEFT JOIN dims USING (k) JOIN few USING (k)"

  test("without ShuffleJoinFilters, no shuffle is held or filtered") {
    val (on, off) = withAndWithout("ShuffleJoinFilters", Joined)
    assert(on.toString.contains("HeldShuffle") && mostShuffled(on) < Rows / 10, on)
    assert(!off.toString.contains("HeldShuffle") && mostShuffled(off) == Rows, off)
  }

  test("without BroadcastJoinFilters, the broadcast join stays and its filter goes") {
    val (on, off) = withAndWithout("BroadcastJoinFilters", BroadcastAbove)
    assert(on.native[BroadcastHashJoinExec].size > 1 && mostShuffled(on) < Rows / 10, on)
    assert(off.native[BroadcastHashJoinExec].size == 1 && mostShuffled(off) == Rows, off)
  }

  test("without any join filters, Spark still chooses broadcast joins, and they are native") {
    tables
    val plan = withConf(
      AccelConf.DisabledRewrites.key -> " shufflejoinfilters , BROADCASTJOINFILTERS",
      SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key -> "64k") {
      checkNative(spark.sql("""SELECT /*+ MERGE(dims) */ *
        FROM facts LEFT JOIN dims USING (k) JOIN few USING (k)"""))
    }
    assert(plan.native[BroadcastHashJoinExec].size == 1 && mostShuffled(plan) == Rows, plan)
  }

  test("without CollectListAsArrays, the shuffle carries Spark's buffers") {
    val query = "SELECT k, sort_array(collect_list(id)) FROM facts GROUP BY k"
    val (on, off) = withAndWithout("CollectListAsArrays", query)
    assert(on.native[GenerateExec].size == 1 && off.native[GenerateExec].isEmpty, off)
  }

  test("without SortMergeJoinToHashJoin, Spark merges the output of native sorts") {
    val query = "SELECT * FROM facts JOIN dims USING (k)"
    val (on, off) = (run("", query), run("SortMergeJoinToHashJoin", query))
    assert(on.native[SortMergeJoinExec].size == 1 && on.native[SortExec].isEmpty, on)
    assert(off.all[SortMergeJoinExec].size == 1 && off.native[SortExec].size == 2, off)
    assert(off.reasons.exists(_.contains("SortMergeJoinToHashJoin, which is disabled")), off)
  }

  test("without SortAggregateToHashAggregate, Spark aggregates sorted rows") {
    val query = "SELECT k, max(string(v)) FROM facts GROUP BY k"
    val (on, off) = (run("", query), run("SortAggregateToHashAggregate", query))
    assert(on.native[SortAggregateExec].size == 2 && on.native[SortExec].isEmpty, on)
    assert(off.all[SortAggregateExec].size == 2 && off.native[SortExec].nonEmpty, off)
    assert(off.reasons.exists(_.contains("SortAggregateToHashAggregate, which is disabled")), off)
  }

  test("without SkipShuffleSampling, a small ORDER BY samples its range bounds") {
    val query = "SELECT tag, count(*) FROM dims GROUP BY tag ORDER BY tag"
    val (on, off) = withAndWithout("SkipShuffleSampling", query)
    def partitions(plan: ExecutedPlan) = plan.all[AccelShuffleExchangeExec].head.numPartitions
    assert(partitions(on) == 1 && partitions(off) == 3, off)
  }

  private val Rollup = "SELECT tag, count(*) FROM dims GROUP BY ROLLUP (tag)"
  private val Filtered = "SELECT id FROM facts WHERE (v & 127) = 0"

  test("without the engine's GroupBeforeExpand, a rollup copies every row") {
    val (on, off) = withAndWithout("groupbeforeexpand", Rollup)
    assert(outputRows(on.native[ExpandExec]) == 50 && outputRows(off.native[ExpandExec]) == 2000)
  }

  test("without the engine's PushFilterIntoScan, the scan yields every row") {
    val (on, off) = withAndWithout("PushFilterIntoScan", Filtered)
    assert(outputRows(on.native[FileSourceScanExec]) < Rows / 10)
    assert(outputRows(off.native[FileSourceScanExec]) == Rows)
  }

  test("with every rewrite off, queries give Spark's answer, and no name gets a warning") {
    val all = (Rewrites.All.map(_.name) ++ Rewrites.EnginePasses).mkString(",")
    val warnings = Logs.warnings {
      for (query <- Seq(Joined, BroadcastAbove, Rollup, Filtered)) {
        assert(run(all, query).native[FileSourceScanExec].nonEmpty, query)
      }
    }
    assert(warnings.isEmpty)
  }

  test("the plugin knows every optional pass that the engine applies to Spark's plans") {
    val declaration = """\{name: "(\w+)", origins: Spark\b.*""".r
    val passes = declaration.findAllMatchIn(Files.readString(Path.of("../../rewrite/rewrite.go")))
    val optional = passes.filterNot(_.matched.contains("required: true")).map(_.group(1)).toSeq
    assert(optional.sorted == Rewrites.EnginePasses.sorted)
  }

  test("an unknown name gets one warning, which lists the valid names") {
    val warnings = Logs.warnings(run("JoinFilter", Joined).assertNative())
    assert(warnings.size == 1 && warnings.head.startsWith("Accel has no rewrite JoinFilter,"))
    assert(Seq("ShuffleJoinFilters", "PruneColumns").forall(warnings.head.contains))
  }
}
