package org.apache.spark.sql.accel.profile

import org.json4s.{JInt, JString}

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.functions.udf

/** Each finding has a query that provokes it, and a similar one that does not. */
class FindingsSuite extends AccelSuite {
  private lazy val tables: Unit = {
    val rows = spark.range(0, 400000, 1, 4)
    table("t", rows.selectExpr("id", "pmod(hash(id), 400000) AS scattered", "xxhash64(id) AS x"))
    spark.udf.register("slow", udf((id: Long) => { if (id == 0) Thread.sleep(1500); id }))
  }

  private def profile(query: String): Profile = {
    tables
    Profiler.profile(spark.sql(query).queryExecution)
  }

  private def found(kind: String, query: String): String =
    profile(query).findings.filter(_.kind == kind).map(f => s"${f.text} ${f.advice}").mkString

  test("the profile lists the expensive nodes, the most expensive first") {
    val query = "SELECT scattered, max(x) FROM t GROUP BY 1"
    val result = profile(query)
    val shares = result.nodes.map(_.share)
    assert(shares == shares.sorted.reverse && shares.forall(_ >= 0.01), result.text)
    assert(shares.sum > 0.9 && shares.sum < 1.001, result.text)
    val aggregate = result.nodes.find(_.name == "AccelHashAggregate").get
    assert(aggregate.native && aggregate.peakMemoryBytes > 0 && aggregate.rows.get > 200000)
    assert(result.findings.isEmpty && result.fallbacks.isEmpty, result.text)
    assert(result.text.contains(query) && result.text.contains("keys=[scattered]"))
    assert(result.json \ "version" == JInt(1) && result.json \ "query" == JString(query))
  }

  test("a query that may hold a secret is not shown") {
    assert(!profile("SELECT id, 'hunter2' AS password FROM t LIMIT 0").query.contains("hunter2"))
  }

  test("a join that multiplies rows") {
    def join(key: String) =
      s"SELECT count(*) FROM t a JOIN t b ON $key WHERE a.id < 2000 AND b.id < 3000"
    val text = found("join_multiplies", join("a.id % 10 = b.id % 10"))
    assert(text.contains("made 600,000 rows out of 2,000 and 3,000"))
    assert(found("join_multiplies", "SELECT count(*) FROM t a JOIN t b USING (id)").isEmpty)
  }

  test("poor pruning") {
    val text = found("poor_pruning", "SELECT x FROM t WHERE scattered BETWEEN 1000 AND 2000")
    assert(text.contains("read 400,000 of 400,000 rows") && text.contains("--columns scattered"))
    for (filter <- Seq("id BETWEEN 1000 AND 2000", "scattered > 2000", "scattered % 1000 = 1")) {
      assert(found("poor_pruning", s"SELECT x FROM t WHERE $filter").isEmpty, filter)
    }
  }

  test("poor pruning that a search index would cure") {
    val query = "SELECT x FROM t WHERE scattered IN (1000, 2000, 300000)"
    assert(
      found("poor_pruning", query).contains("""accel_spark.index(spark, TABLE, ["scattered"])"""))
  }

  test("a costly fallback, of an expression or an operator") {
    val query = "SELECT slow(id) FROM t WHERE id < 10"
    assert(found("costly_fallback", query).contains("Spark evaluates part of Project"))
    withConf(AccelConf.HostExpressions.key -> "false") {
      assert(found("costly_fallback", query).contains("Spark runs Project: the function slow"))
    }
  }

  test("a fallback that costs little is listed, but is no finding") {
    tables
    val plan = spark.sql("SELECT slow(id) FROM t WHERE id = 1").queryExecution
    plan.toRdd.count()
    val project =
      new Measurements(Seq(plan.executedPlan), Nil, secret = false).nodes
        .find(_.metrics.contains("time"))
        .get
    def findings(seconds: Long) = {
      val stage = StageMetrics(10, Map(project.metrics("time").id -> seconds * 1000000000), None)
      new Findings(
        new Measurements(Seq(plan.executedPlan), Seq(stage), secret = false),
        plan.executedPlan.conf).all
    }
    assert(findings(seconds = 1).isEmpty && findings(seconds = 3).size == 1)
    assert(profile("SELECT slow(id) FROM t WHERE id = 1").fallbacks.size == 1)
  }

  test("skew that adaptive execution ignores") {
    def join(key: String) =
      s"SELECT /*+ MERGE(b) */ a.x, a.scattered, b.x FROM t a JOIN t b ON $key = b.id"
    val skewed = join("if(a.id % 10 < 8, 0, a.id)")
    val adaptive = "spark.sql.adaptive"
    val threshold = s"$adaptive.skewJoin.skewedPartitionThresholdInBytes"
    val partitions = "spark.sql.shuffle.partitions" -> "16"
    withConf(partitions, s"$adaptive.coalescePartitions.enabled" -> "false") {
      assert(found("skew", skewed).isEmpty)
      // These rows compress so well that only their number shows the skew.
      val window = "SELECT max(id) OVER (PARTITION BY if(id % 10 < 8, null, id)) FROM t"
      assert(found("skew", window).contains("of its rows have a null key."))
    }
    withConf(partitions, "spark.accel.disabledRewrites" -> "SpreadHotKeys") {
      assert(found("skew", skewed).contains("of its rows have the same key."))
      assert(found("skew", skewed).contains("only a partition that is above 256.0 MiB."))
      assert(found("skew", join("a.id")).isEmpty)
      withConf(threshold -> "100k", s"$adaptive.advisoryPartitionSizeInBytes" -> "100k") {
        assert(found("skew", skewed).isEmpty)
        withConf(s"$adaptive.skewJoin.skewedPartitionFactor" -> "1000") {
          assert(found("skew", skewed).contains("that is over 1000.0 times the median."))
        }
      }
    }
  }
}

class SpillFindingSuite extends AccelSuite {
  override protected def applicationSettings: Map[String, String] =
    Map("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> "64m")

  test("spilling") {
    def sort(rows: Int) = {
      val query = spark.sql(s"SELECT id, xxhash64(id) AS x FROM range(0, $rows, 1, 1) SORT BY x")
      Profiler.profile(query.queryExecution)
    }
    val large = sort(5000000)
    assert(large.findings.map(f => f.kind -> f.node) == Seq("spill" -> "AccelSort"))
    val spilled = spark.sparkContext.statusStore.stageList(null).map(_.diskBytesSpilled).max
    assert(large.nodes.map(_.spillBytes).sum == spilled)
    assert(sort(50000).findings.isEmpty)
  }
}
