package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain
import org.apache.spark.sql.execution.{ExpandExec, FileSourceScanExec, FilterExec, GenerateExec}

/** Checks what the SQL case files cannot express: the shape of a plan, and its partitions. */
class OperatorsSuite extends AccelSuite {
  private lazy val tables = {
    table("facts", spark.range(0, 20000, 1, 2).selectExpr("id", "id % 5000 AS k"))
    table("kinds", spark.range(0, 5000, 1, 1).selectExpr("id AS k", "id % 100 AS kind"))
  }

  private def sql(text: String): DataFrame = {
    tables
    spark.sql(text)
  }

  test("a runtime Bloom filter drops the rows that Spark's does") {
    withConf(
      "spark.sql.autoBroadcastJoinThreshold" -> "-1",
      "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold" -> "0") {
      val plan = checkNative(sql("SELECT id FROM facts JOIN kinds USING (k) WHERE kind = 7"))
      val probes = plan
        .native[FilterExec]
        .filter(_.original.expressions.exists(_.exists(_.isInstanceOf[BloomFilterMightContain])))
      assert(probes.map(_.metrics("numOutputRows").value) == Seq(200), plan)
    }
  }

  test("round robin distributes the same rows whatever order a shuffle gave them") {
    def roundRobin(order: String) = sql(s"SELECT id FROM facts ORDER BY $order LIMIT 20000")
      .selectExpr("id + 1")
      .repartition(3)
    checkNative(roundRobin("id"))
    assert(roundRobin("k, id").collect().sameElements(roundRobin("id DESC").collect()))
  }

  test("round robin distributes a scan as Spark does when it does not sort") {
    withConf("spark.sql.execution.sortBeforeRepartition" -> "false") {
      checkNative(sql("SELECT id FROM facts").repartition(3), ordered = true)
    }
  }

  test("a nested-loop join that keeps its broadcast side does not gather a large input") {
    val plan = checkAnswer(
      sql("SELECT /*+ BROADCAST(a) */ * FROM range(2) a LEFT JOIN range(2000000) b ON a.id > b.id"))
    assert(plan.reasons.exists(_.contains("too large for one task")), plan)
  }

  test("a bucketed scan keeps its partitioning") {
    withConf("spark.accel.enabled" -> "false") {
      sql("SELECT * FROM facts").write.bucketBy(3, "k").saveAsTable("bucketed_facts")
    }
    val plan = checkNative(sql("SELECT k, count(*) FROM bucketed_facts GROUP BY k"))
    assert(plan.native[FileSourceScanExec].map(_.outputPartitioning.numPartitions) == Seq(3), plan)
  }

  test("a rollup expands only the groups of its finest set") {
    val plan = checkNative(sql("SELECT kind, avg(int(k)) FROM kinds GROUP BY ROLLUP (kind)"))
    assert(plan.native[ExpandExec].map(_.metrics("numOutputRows").value) == Seq(100), plan)
  }

  test("json_tuple generates its row inside a fragment") {
    val json = """IF(k = 0, NULL, concat('{"a": ', id, ', "b": ["x"]', IF(k = 1, '', '}')))"""
    val plan = checkAnswer(sql(s"SELECT id, json_tuple($json, 'a', 'b', 'c') FROM facts"))
    assert(plan.native[GenerateExec].size == 1, plan)
  }
}
