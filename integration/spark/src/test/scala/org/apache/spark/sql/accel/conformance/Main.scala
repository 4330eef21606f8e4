package org.apache.spark.sql.accel.conformance

import java.nio.file.Paths

import scala.collection.compat._

import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.TestApplication

/** The long runs, as `scripts/conformance` starts them. */
object Main {
  private val Usage =
    """Usage: scripts/conformance fuzz RESULTS SEED COUNT [FAMILIES]
      |       scripts/conformance fuzz-joins RESULTS SEED COUNT
      |       scripts/conformance spark-sql RESULTS INPUTS [FILES]
      |FAMILIES and FILES are regular expressions. See docs/conformance.md.""".stripMargin

  /** One core and a pool so small that the large table does not fit. Failed tasks are not logged. */
  val ApplicationSettings: Map[String, String] = TestApplication.ModernCalendar ++ Map(
    "spark.master" -> "local[1]",
    "spark.log.level" -> "OFF",
    // Some of Spark's functions ask for gigabytes. That must fail the query, and not end the JVM.
    "spark.executor.killOnFatalError.depth" -> "0",
    "spark.memory.offHeap.enabled" -> "true",
    "spark.memory.offHeap.size" -> "16m",
    "spark.buffer.pageSize" -> "64k",
    "spark.sql.shuffle.partitions" -> "2",
    "spark.sql.leafNodeDefaultParallelism" -> "2",
    "spark.sql.artifact.isolation.enabled" -> "false"
  )

  def application: SparkSession = TestApplication(ApplicationSettings).asInstanceOf[SparkSession]

  def main(arguments: Array[String]): Unit = arguments.toSeq match {
    case Seq("fuzz", results, seed, count, rest @ _*)
        if seed.toLongOption.nonEmpty && count.toIntOption.nonEmpty && rest.size <= 1 =>
      report(results)(new Fuzzer(application, _, seed.toLong, pattern(rest)).run(count.toInt))
    case Seq("fuzz-joins", results, seed, count)
        if seed.toLongOption.nonEmpty && count.toIntOption.nonEmpty =>
      report(results)(new Fuzzer(application, _, seed.toLong, ".*").runJoinChains(count.toInt))
    case Seq("spark-sql", results, inputs, rest @ _*) if rest.size <= 1 =>
      report(results)(new SparkSqlTests(application, _, Paths.get(inputs)).run(pattern(rest)))
    case _ =>
      Console.err.println(Usage)
      sys.exit(2)
  }

  private def pattern(optional: Seq[String]) = optional.headOption.getOrElse(".*")

  private def report(results: String)(run: Journal => Unit): Unit = {
    val journal = new Journal(Paths.get(results))
    try run(journal)
    finally TestApplication.stop()
    println(journal.summary)
    sys.exit(if (journal.wrong.isEmpty) 0 else 1)
  }
}
