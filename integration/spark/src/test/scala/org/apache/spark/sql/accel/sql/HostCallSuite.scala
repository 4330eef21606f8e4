package org.apache.spark.sql.accel.sql

import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.sql.accel.testing.{AccelSuite, Answers}

/** Errors of the expressions that Spark evaluates inside a native fragment. */
class HostCallSuite extends AccelSuite {
  import HostCallSuite._

  private lazy val ready = {
    table("numbers", spark.range(0, 50, 1, 1).selectExpr("id", "int(id % 7) AS k"))
    spark.udf.register("failOnFive", failOnFive)
  }

  private def checkSkipped(sql: String): Unit = {
    ready
    val plan = checkAnswer(spark.sql(sql))
    assert(plan.reasons.isEmpty && plan.hostCalls.nonEmpty, plan)
  }

  test("a UDF's exception does not count on a row that Spark never evaluates") {
    checkSkipped("SELECT failOnFive(id) FROM numbers LIMIT 3")
    checkSkipped("SELECT id FROM numbers WHERE failOnFive(id) > 0 LIMIT 2")
    checkSkipped("SELECT failOnFive(sum(id)) FROM numbers GROUP BY id HAVING sum(id) <> 5")
    checkSkipped("SELECT first(failOnFive(id)) FROM numbers")
    checkSkipped(
      "SELECT a.id FROM range(3) a LEFT SEMI JOIN numbers b ON failOnFive(b.k + a.id) > 3")
  }

  test("a join that goes on after a failing pair gives each pair its own result of a UDF") {
    // Each left row matches the right row with id 2. The right rows after it divide by zero.
    checkSkipped("""SELECT a.id FROM numbers a LEFT SEMI JOIN range(0, 9, 1, 1) b
      ON CASE WHEN failOnFive(a.id * 100 + b.id + 6) = a.id * 100 + 8 THEN true
              ELSE 1 div int(b.id < 2) > 1 END""")
  }

  test("a UDF's exception that reaches the result is raised, after one call on that row") {
    ready
    failures.set(0)
    Answers.compareErrors(spark, "FAILED_EXECUTE_UDF")(
      spark.sql("SELECT sum(failOnFive(id)) FROM numbers"))
    assert(failures.get == 2) // Once on each engine.
  }
}

private object HostCallSuite {
  val failures = new AtomicInteger

  val failOnFive: Long => Long = n => {
    if (n == 5) throw new IllegalArgumentException(s"failure ${failures.incrementAndGet()}")
    n
  }
}
