package org.apache.spark.sql.accel.runtime

import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.runtime.RuntimeSuite.signalSidecar
import org.apache.spark.sql.functions.{col, udf}

/** A UDF is called as often as Spark calls it, and its accumulators count each call once. */
class UdfCallsSuite extends RuntimeSuite {
  import UdfCallsSuite._

  private lazy val prepared = {
    spark.udf.register("f", (x: Long) => { calls.incrementAndGet(); x + 1 })
    spark.udf.register("g", (x: Long) => { calls.addAndGet(1000000); x * 2 })
    table("t", spark.range(0, 100, 1, 1).selectExpr("id", "id % 5 as k"))
  }

  for (query <- Seq(
      "select f(id) a, f(id) b from t",
      "select f(id) + 1, f(id) * 2, f(k) from t",
      "select g(f(id)), f(id) from t",
      "select g(f(id)), g(f(id)), f(f(id)) from t",
      "select if(k = 0, f(id), 0), f(id) from t",
      "select if(k = 0, f(id), 0), if(k < 2, f(id), 1) from t",
      "select a, a + 1 from (select f(id) a from t)",
      "select sum(f(id)), max(f(id)) from t",
      "select k, sum(g(f(id))), min(f(id)) from t group by k",
      "select f(k), count(*) from t group by f(k)",
      "select sum(f(id)) filter (where k = 0) from t",
      "select id from t where f(id) > 50",
      "select id from t where k = 0 and f(id) > 50",
      "select id from t where f(id) > 10 and f(id) < 90",
      "select id from t where f(id) < 10 or f(id) > 90",
      "select f(id) from t where f(id) > 50",
      "select k, f(count(*)) from t group by k order by k",
      "select id from t order by f(id)",
      "select f(id), k from t order by k",
      "select case when k = 0 then f(id) when k = 1 then f(id) + 1 else g(id) end from t",
      "select coalesce(f(id), g(id)), g(id) from t",
      "select count(distinct f(k)), sum(f(k)) from t",
      "select sum(f(id)) over (partition by k), f(id) from t",
      "select a.id from t a join t b on f(a.id) = b.id",
      "select a.id from t a join t b on a.k = b.k and f(a.id + b.id) > 100",
      "select id from t distribute by f(id)",
      "select f(id) from t limit 3",
      "select f(1), f(k) from t"
    )) {
    test(query) {
      prepared
      def count(enabled: Boolean) = withConf(AccelConf.Enabled.key -> enabled.toString) {
        calls.set(0)
        val frame = spark.sql(query)
        val rows = frame.collect().toSet
        assert(planOf(frame).hostCalls.nonEmpty == enabled, planOf(frame))
        (calls.get, rows)
      }
      val (expected, actual) = (count(enabled = false), count(enabled = true))
      assert(actual._1 == expected._1)
      assert(actual._2 == expected._2)
    }
  }

  /**
   * Runs `query` with a function that counts rows in an accumulator, and that kills the sidecar
   * halfway through the first attempt. Checks that each row is counted once.
   */
  private def checkCountedOnce(query: (Long => Unit) => Unit): Unit = {
    restartSidecar()
    calls.set(0)
    val seen = spark.sparkContext.longAccumulator
    query(_ => {
      seen.add(1)
      if (calls.incrementAndGet() == Rows / 2) signalSidecar("KILL")
    })
    assert(seen.sum == Rows && calls.get > Rows)
    restartSidecar()
  }

  test("a task that loses its sidecar adds to a UDF's accumulator once, with no rescue") {
    checkCountedOnce { visit =>
      val counting = udf((id: Long) => { visit(id); id })
      val query = totals(spark.range(0, Rows, 1, 1).select(counting(col("id")).as("id")))
      assert(query.collect().length == 1000 && planOf(query).hostCalls.nonEmpty)
    }
  }

  test("in strict mode, a task that loses its sidecar adds to an RDD's accumulator once") {
    withConf(AccelConf.Mode.key -> "strict", AccelConf.Rescue.key -> "true") {
      checkCountedOnce(visit =>
        assert(totals(numbers(spark, Rows, 1)(visit)).collect().length == 1000))
    }
  }
}

private object UdfCallsSuite {
  val Rows = 100000L
  val calls = new AtomicLong
}
