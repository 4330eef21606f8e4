package org.apache.spark.sql.accel.sql

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.{AccelSuite, Answers}

/**
 * Shows that plain Spark itself has more than one answer in the situations that "Where answers may
 * differ" in `docs/compatibility.md` lists. Each test runs one query twice on the same rows, with
 * different partitions or a different plan, and expects different results.
 */
class SeveralAnswersSuite extends AccelSuite {
  private val Partitions = "spark.sql.leafNodeDefaultParallelism"
  private val BroadcastLimit = "spark.sql.autoBroadcastJoinThreshold"

  /** Plain Spark's rows, or its error condition, under each value of a setting. */
  private def answers(query: String, setting: String, values: String*): Seq[String] =
    values.map { value =>
      withConf(AccelConf.Enabled.key -> "false", setting -> value) {
        Answers.conditionOf(spark.sql(query)).getOrElse(spark.sql(query).collect().mkString)
      }
    }

  private def assertDiffer(query: String, setting: String, one: String, other: String) = {
    def rows(value: String) =
      withConf(AccelConf.Enabled.key -> "false", setting -> value)(spark.sql(query).collect().toSeq)
    assert(rows(one) != rows(other))
  }

  test("a floating-point aggregate depends on the partitions") {
    assertDiffer("SELECT sum(1 / (id + 1)) FROM range(1000)", Partitions, "1", "3")
  }

  test("the order of a join's rows depends on the plan, and so do ties and first") {
    val join = "(SELECT 9 - id AS k FROM range(0, 10, 1, 1)) JOIN range(5) ON k = id"
    for (query <- Seq(
        s"SELECT k FROM $join",
        s"SELECT k FROM $join ORDER BY k DIV 5",
        s"SELECT first(k) FROM $join")) {
      assertDiffer(query, BroadcastLimit, "-1", "1m")
    }
  }

  test("the order of groups depends on the partitions") {
    val query = "SELECT id % 9, count(*) FROM range(90) GROUP BY 1"
    assertDiffer(query, "spark.sql.shuffle.partitions", "1", "3")
  }

  test("a collect_list beside a DISTINCT aggregate depends on the partitions") {
    val query = "SELECT collect_list(id), count(DISTINCT id % 4) FROM range(8)"
    assertDiffer(query, "spark.sql.shuffle.partitions", "1", "3")
  }

  test("the order of ties beside null keys depends on the kind of sort") {
    val query = "SELECT id FROM range(0, 6, 1, 1) SORT BY IF(id = 3, NULL, id DIV 9)"
    assertDiffer(query, "spark.sql.sort.enableRadixSort", "true", "false")
  }

  test("the order within a collect_list of more than 128 groups depends on the partitions") {
    val query = "SELECT collect_list(id) FROM range(400) GROUP BY id % 200 ORDER BY id % 200"
    assertDiffer(query, Partitions, "1", "4")
  }

  test("the order within a collect_set depends on the partitions") {
    assertDiffer("SELECT collect_set(id) FROM range(20)", Partitions, "1", "2")
  }

  test("with more than 128 groups, listagg and the ties of mode depend on the partitions") {
    for (call <- Seq("listagg(id)", "listagg(id) WITHIN GROUP (ORDER BY id < 0)", "mode(id)")) {
      val query = s"SELECT $call FROM range(600) GROUP BY id % 200 ORDER BY id % 200"
      assertDiffer(query, Partitions, "1", "6")
    }
  }

  test("the values of a DISTINCT aggregate count towards those 128 groups") {
    val query = "SELECT listagg(id, ','), count(DISTINCT id % 130) FROM range(0, 260, 1, 1)"
    assertDiffer(query, "spark.sql.objectHashAggregate.sortBased.fallbackThreshold", "128", "1000")
  }

  test("concat_ws of an array with a null CASE as separator depends on the task's earlier rows") {
    val separator = "CASE WHEN id = 0 THEN '-' WHEN id = 5 THEN '+' END"
    val query = s"SELECT concat_ws($separator, array('a', 'b')) FROM range(2)"
    assertDiffer(query, Partitions, "1", "2")
  }

  test("the partition to which round robin deals a row depends on the partitions of its input") {
    val query =
      "SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(2) */ id FROM range(20))"
    assertDiffer(s"$query ORDER BY id", Partitions, "1", "3")
  }

  test("which of several errors is raised depends on the plan") {
    val query = """SELECT IF(k = 0, 1 DIV k, int(concat('x', k)))
      FROM (SELECT 9 - id AS k FROM range(0, 10, 1, 1)) JOIN range(5) ON k = id"""
    val raised = withConf("spark.sql.shuffle.partitions" -> "1") {
      answers(query, BroadcastLimit, "-1", "1m")
    }
    assert(raised == Seq("DIVIDE_BY_ZERO", "CAST_INVALID_INPUT"))
  }

  test("an error on a row that does not reach the result depends on the plan") {
    val query =
      "SELECT v FROM (SELECT id AS k, 6 DIV id AS v FROM range(90)) JOIN range(3, 4) ON k = id"
    assert(answers(query, BroadcastLimit, "-1", "1m") == Seq("DIVIDE_BY_ZERO", "[2]"))
  }

  test("an error in a repeated expression that no use needs depends on the plan") {
    val query = "SELECT id IN (0, 6 DIV id), nullif(id, 0) + 6 DIV id FROM range(1)"
    val eliminates = "spark.sql.subexpressionElimination.enabled"
    assert(answers(query, eliminates, "true", "false") == Seq("DIVIDE_BY_ZERO", "[true,null]"))
  }

  test("whether -0.0 is NOT IN a subquery with 0.0 depends on the plan") {
    def zero(sign: String) = s"SELECT if(id < 0, NULL, ${sign}double(id)) AS x FROM range(1)"
    val query = s"SELECT count(*) FROM (${zero("-")}) WHERE x NOT IN (${zero("")})"
    val hashes = "spark.sql.optimizeNullAwareAntiJoin"
    assert(answers(query, hashes, "true", "false") == Seq("[1]", "[0]"))
  }

  test("an overflow that only a partial sum has depends on the partitions") {
    val query = s"SELECT sum(array(0, ${Long.MaxValue}, 1, -1)[id]) FROM range(4)"
    assert(
      answers(query, Partitions, "1", "2") == Seq("ARITHMETIC_OVERFLOW", s"[${Long.MaxValue}]"))
  }

  test("approx_percentile depends on the partitions") {
    val query = "SELECT approx_percentile(hash(id), array(0.3, 0.5, 0.7), 10) FROM range(1000)"
    assertDiffer(query, Partitions, "1", "3")
  }
}
