package org.apache.spark.sql.accel.rescue

import java.io.File

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.functions.{broadcast, col, count, sum, udf}

/**
 * Injects a fault at each step of a fragment in turn. The kind of fault rotates from step to step,
 * unless the environment variable ACCEL_TEST_EVERY_FAULT asks for every kind at every step.
 */
class InjectedFaultSuite extends RescuingSuite {
  private val Rows = 9000L
  private val Kinds = Seq("ERROR", "MEMORY", "PANIC", "EXIT")

  private lazy val calls = spark.sparkContext.longAccumulator

  /** The table, with its id passed through a UDF that counts its calls. */
  private def counted: DataFrame = {
    val counter = calls
    val same = udf { (id: Long) => counter.add(1); id }
    spark.table("facts").select(same(col("id")).as("id"), col("k"), col("s"))
  }

  private def sorted(rows: Array[Row]) = rows.map(_.toString).sorted.toSeq

  /** The query's rows, and the row count of each exchange, which a fault must not change either. */
  private def collected(query: DataFrame): (Seq[String], Seq[Long]) = {
    val rows = sorted(query.collect())
    (rows, planOf(query).native[Exchange].map(rowsOf))
  }

  private def rowsOf(node: AccelExec) = node.metrics("numOutputRows").value

  /**
   * Registers a test that injects a fault at every step of `job`. Only the second task of a stage
   * gets the fault, so that the stage mixes native and rescued tasks.
   */
  private def sweep(name: String, adaptive: Boolean)(job: => (Seq[String], Seq[Long])): Unit =
    test(
      s"$name gives Spark's answer, and counts nothing twice, with adaptive execution $adaptive") {
      facts(Rows)
      restartSidecar()
      withConf("spark.sql.adaptive.enabled" -> adaptive.toString) {
        def outcome = {
          calls.reset()
          val (rows, counts) = job
          (rows, calls.sum, counts)
        }
        val (rows, callsOfSpark, _) = onSpark(outcome)
        val expected = (rows, callsOfSpark, outcome._3)
        assert(callsOfSpark == Rows)
        def isRescued(step: Int) = {
          val all = sys.env.contains("ACCEL_TEST_EVERY_FAULT")
          (if (all) Kinds else Seq(Kinds(step % Kinds.size))).forall { kind =>
            val fault = s"$kind,$step,1"
            rescuesWith(fault)(assert(outcome == expected, fault)).nonEmpty
          }
        }
        val steps = Iterator.from(1).takeWhile(isRescued).size
        info(s"$steps steps")
        assert(steps > 10)
      }
      assert(Sidecar.unavailable.isEmpty)
      assertNothingLeft()
    }

  for (adaptive <- Seq(true, false)) {
    val everyMode = sys.env.contains("ACCEL_TEST_EVERY_FAULT")
    if (adaptive || everyMode) {
      sweep("a shuffle", adaptive)(collected(counted.groupBy("k").agg(sum("id"), count("s"))))

      sweep("a write", adaptive) {
        val path = tempPath()
        counted.write.option("maxRecordsPerFile", 2000).parquet(path)
        assert(new File(path).list().count(_.endsWith(".parquet")) == 6)
        assert(!new File(path, "_temporary").exists())
        (sorted(onSpark(spark.read.schema(counted.schema).parquet(path).collect())), Nil)
      }
    }
    if (!adaptive || everyMode) {
      sweep("a broadcast", adaptive) {
        collected(spark.range(0, 50, 1, 1).toDF("k").join(broadcast(counted), Seq("k"), "left"))
      }

      sweep("a collect", adaptive)(collected(counted))
    }
  }
}
