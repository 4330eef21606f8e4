package org.apache.spark.sql.accel.rescue

import java.util.concurrent.atomic.AtomicLong

import scala.jdk.CollectionConverters._

import org.apache.spark.{SparkException, SparkThrowable}
import org.apache.spark.sql.Observation
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.profile.Profiler
import org.apache.spark.sql.accel.runtime.RuntimeSuite.signalSidecar
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.functions.{col, count, udf}

/** When a rescue happens, and how it shows. */
class RescueSuite extends RescuingSuite {
  import RescueSuite._

  private val Rows = 400000L

  /**
   * A fault that strikes after a fragment of `ids` has passed rows to Spark, long before its end.
   */
  private val Late = "PANIC,100"

  private def ids = spark.range(0, Rows, 1, 1).selectExpr("id + 1 as id", "repeat('x', 40) as s")

  test("every action on a Dataset is rescued after rows have been handed on") {
    for ((name, action) <- Seq[(String, () => Long)](
        "toLocalIterator" -> (() => ids.toLocalIterator().asScala.size.toLong),
        "take" -> (() => ids.take(300000).last.getLong(0) + Rows - 300000),
        "tail" -> (() => ids.tail(1).head.getLong(0)),
        "cache" -> { () =>
          val cached = ids.cache()
          try cached.count()
          finally cached.unpersist()
        },
        "an observed V2 write" -> { () =>
          val observation = Observation()
          ids.observe(observation, count("s")).write.format("noop").mode("append").save()
          observation.get.values.head.asInstanceOf[Long]
        },
        "a write by Spark" -> { () =>
          val path = tempPath()
          ids.write.orc(path)
          onSpark(spark.read.orc(path).count())
        }
      )) {
      // The fault strikes both the fragment that fills a cache and the one that reads it.
      val fragments = if (name == "cache") 2 else 1
      assert(rescuesWith(Late)(assert(action() == Rows, name)).size == fragments, name)
    }
    assertNothingLeft()
  }

  test("a function of the user's never gets a row twice") {
    def visit(): Unit = {
      visits.set(0)
      ids.foreach(_ => { visits.incrementAndGet(); () })
    }
    assert(rescuesWith("PANIC,2")(visit()).size == 1 && visits.get == Rows)
    assert(rescuesWith(Late)(intercept[SparkException](visit())).isEmpty)
    assert(visits.get > 0 && visits.get < Rows)
    assert(rescuesWith(Late)(intercept[SparkException](ids.rdd.count())).isEmpty)

    // This imitates PySpark's foreach after a collect, where the RDDs already exist.
    val rows = ids
    withConf(AccelConf.InjectedFault.key -> Late)(rows.toLocalIterator())
    assert(rescuesOf(intercept[SparkException](rows.queryExecution.toRdd.count())).isEmpty)
  }

  test("only the stage that fails runs again, and its rescue is logged, counted and profiled") {
    visits.set(0)
    val query = totals(numbers(spark, 10000, 1)(_ => visits.incrementAndGet()))
      .repartition(3)
      .selectExpr("key + 1")
    val logged = rescuesWith("PANIC,1,2") {
      val profile = Profiler.profile(query.queryExecution)
      assert(profile.rescues.map(_.node) == Seq("AccelProject"))
      assert(profile.text.contains("an injected fault"))
    }
    assert(logged.size == 1 && logged.head.contains("panic: an injected fault"))
    assert(planOf(query).all[AccelExec].map(_.metrics(NativeMetrics.Rescued).value).sum == 1)
    assert(visits.get == 10000)
  }

  test("strict mode fails instead") {
    withConf(AccelConf.Mode.key -> "strict") {
      val rescues = rescuesWith("PANIC,1") {
        assert(intercept[SparkException](ids.collect()).getMessage.contains("an injected fault"))
      }
      assert(rescues.isEmpty)
    }
  }

  test("an error that Spark has too is Spark's own") {
    facts(1000)
    def error =
      intercept[Exception](spark.sql("select sum(id div k) from facts").collect()).toString
    val expected = onSpark(error)
    assert(rescuesOf(assert(error == expected)).size == 1)
  }

  test("an error below an adapter, on a row that Spark drops first, is no error") {
    def query = numbers(spark, 100, 1)(_ => ())
      .selectExpr("id", "cast(cot(id) as int) as ratio")
      .join(spark.range(1, 10).hint("broadcast"), "id")
      .groupBy("ratio")
      .count()
    val rescues = withConf(AccelConf.HostExpressions.key -> "false") {
      rescuesOf(checkAnswer(query))
    }
    assert(rescues.exists(_.contains("CAST_OVERFLOW")))
  }

  test("rows that are observed below a rescued shuffle are counted once") {
    val observation = Observation()
    val rows = numbers(spark, Rows, 1)(_ => ()).observe(observation, count("id"))
    val query = rows.repartition(7, col("id")).selectExpr("sum(id)")
    assert(rescuesWith("MEMORY,40,0")(query.collect()).nonEmpty)
    assert(query.collect().head.getLong(0) == Rows * (Rows - 1) / 2)
    assert(observation.get.values.head == Rows)
    assert(query.queryExecution.simpleString.contains("Spark ran tasks of Exchange in a rescue"))
  }

  test("a UDF's exception and a missing file cause no second run") {
    facts(1000)
    val failing = udf((id: Long) => if (id == 777) sys.error("unlucky") else id)
    def condition(rows: => Any) = Errors.condition(intercept[SparkThrowable](rows))
    val rescues = rescuesOf {
      val rows = spark.table("facts")
      assert(condition(rows.select(failing(col("id"))).collect()) == "FAILED_EXECUTE_UDF")
      new java.io.File(new java.net.URI(rows.inputFiles.head)).delete()
      assert(condition(rows.collect()) == "FAILED_READ_FILE.FILE_NOT_EXIST")
    }
    assert(rescues.isEmpty)
  }

  test("after one crash the task runs natively again, and counts its rows once") {
    restartSidecar()
    visits.set(0)
    val seen = spark.sparkContext.longAccumulator
    val query = totals(numbers(spark, 100000, 1) { _ =>
      seen.add(1)
      if (visits.incrementAndGet() == 50000) signalSidecar("KILL")
    })
    assert(rescuesOf(assert(query.collect().length == 1000)).isEmpty)
    assert(seen.sum == 100000 && visits.get > 100000)
  }

  test("a query that crashes the sidecar every time leaves Accel on") {
    restartSidecar()
    def query = totals(spark.range(0, 5000, 1, 2).toDF())
    for (_ <- 1 to 2) assert(rescuesWith("EXIT,2")(checkAnswer(query)).size == 2)
    assert(Sidecar.unavailable.isEmpty)
    assert(rescuesOf(checkNative(query)).isEmpty)
  }
}

object RescueSuite {
  private val visits = new AtomicLong
}
