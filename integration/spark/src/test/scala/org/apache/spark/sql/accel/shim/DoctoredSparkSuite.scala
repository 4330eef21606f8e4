package org.apache.spark.sql.accel.shim

import java.io.File
import java.nio.file.{Files, Path}
import java.util.concurrent.ConcurrentLinkedQueue

import scala.jdk.CollectionConverters._

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan, TestApplication}
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.util.QueryExecutionListener
import org.apache.spark.util.Utils

/** Runs queries in a JVM of their own, on a Spark some of whose classes a [[Doctor]] has changed. */
class DoctoredSparkSuite extends AnyFunSuite {
  private val Missing = "this build of Spark differs from the one that Accel was compiled for"

  /** The log, and for each query its native nodes and reasons. Each gave plain Spark's answer. */
  private final class Run(val log: String) {
    def of(query: Int): String = log.linesIterator.filter(_.startsWith(s"$query: ")).mkString("\n")

    def warnings(text: String): Int =
      log.linesIterator.count(line => line.contains(" WARN ") && line.contains(text))
  }

  private def run(queries: String*)(change: Doctor => Unit): Run = {
    val folder = Utils.createTempDir().toPath
    change(new Doctor(folder))
    val log = folder.resolve("log")
    val command = Seq(
      Path.of(sys.props("java.home"), "bin", "java").toString,
      "@src/test/jvm.options",
      "-cp",
      s"$folder${File.pathSeparator}${sys.props("java.class.path")}",
      DoctoredQueries.getClass.getName.stripSuffix("$")
    ) ++ queries
    val process =
      new ProcessBuilder(command: _*).redirectErrorStream(true).redirectOutput(log.toFile)
    val exit = process.start().waitFor()
    assert(exit == 0, Files.readString(log).takeRight(20000))
    new Run(Files.readString(log))
  }

  private val Everything =
    "SELECT /*+ BROADCAST(b) */ a.k, count(*) FROM t a JOIN t b ON a.id = b.k GROUP BY a.k"

  private lazy val planning = run(
    "SELECT * FROM t WHERE id > 3",
    "SELECT upper(s), lower(s) FROM t",
    "SELECT k, max(id) FROM t GROUP BY k",
    "SELECT sum(id) FROM range(10)",
    "SELECT approx_count_distinct(s) FROM t",
    "SELECT s, monotonically_increasing_id() FROM (SELECT * FROM t SORT BY k)",
    "SELECT k, min(s) FROM t GROUP BY k"
  ) { doctor =>
    doctor.addField("sql.execution.FilterExec", "skipsBadRows")
    doctor.addField("sql.catalyst.expressions.Upper", "turkish")
    doctor.addField("sql.catalyst.expressions.aggregate.Max", "prefersNulls")
    doctor.removeClass("sql.catalyst.expressions.url.ParseUrlEvaluator")
    doctor.renameMethod("sql.execution.RangeExec", "isEmptyRange")
    doctor.renameMethod("sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus", "hllppHelper")
    doctor.renameMethod(
      "sql.execution.SortPrefixUtils$",
      "canSortFullyWithPrefix",
      "sql.execution.SortExec")
  }

  test("an operator with a new field falls back") {
    assert(
      planning
        .of(0)
        .contains("Filter: on this build of Spark the operator has a property, skipsBadRows"))
  }

  test("a function with a new field is evaluated by Spark, in an operator that stays native") {
    assert(planning.of(1).contains("native AccelProject"))
    assert(
      planning
        .of(1)
        .contains("upper is not supported natively here, because it has a property, turkish"))
    assert(!planning.of(1).contains("lower"))
  }

  test("an aggregate function with a new field falls back") {
    assert(
      planning
        .of(2)
        .contains("max is not supported here, because it has a property, prefers_nulls"))
  }

  test("a missing method makes the operator or the function that needs it fall back") {
    for ((query, method) <- Seq(3 -> "isEmptyRange", 4 -> "hllppHelper")) {
      assert(planning.of(query).contains(Missing) && planning.of(query).contains(method))
      assert(planning.warnings(method) == 1)
    }
  }

  test("a missing method in a rule that prepares the query makes the query fall back") {
    assert(planning.of(5).contains(Missing) && planning.of(5).contains("canSortFullyWithPrefix"))
    assert(!planning.of(5).contains("native Accel"))
  }

  test("queries that need nothing that has changed stay native") {
    assert(
      planning.of(6).contains("native AccelHashAggregate") && !planning.of(6).contains("reason"))
  }

  test("the parts that would fail in execution are turned off, with one warning") {
    val execution =
      run(Everything, "CREATE TABLE copy USING parquet AS SELECT id + 1 AS n FROM t") { doctor =>
        doctor.renameMethod(
          "shuffle.IndexShuffleBlockResolver",
          "writeMetadataFileAndCommit",
          "shuffle.sort.io.LocalDiskShuffleMapOutputWriter")
        doctor.renameMethod(
          "sql.execution.datasources.FileFormatWriter$",
          "executeTask",
          "sql.execution.datasources.WriteFilesExec")
        doctor.addAbstractMethod("sql.execution.exchange.BroadcastExchangeLike", "reserve")
      }
    for ((query, part, problem) <- Seq(
        (0, "shuffles", "writeMetadataFileAndCommit"),
        (0, "broadcasts", "BroadcastExchangeLike.reserve"),
        (1, "writes", "executeTask"))) {
      val reason = s"native $part do not link to this build of Spark"
      assert(execution.of(query).contains(reason) && execution.of(query).contains(problem))
      assert(execution.of(query).contains("native AccelScan"))
    }
    assert(execution.warnings("Accel") == 1)
  }

  test("if every native query would fail in execution, Accel is off, with one warning") {
    val off = run(Everything)(_.addAbstractMethod("sql.vectorized.ColumnVector", "getUuid"))
    assert(!off.of(0).contains("native Accel") && off.log.contains("extensions: None"))
    assert(off.warnings("Accel") == 1 && off.warnings("ColumnVector.getUuid") == 1)
  }
}

/** Compares each query with Accel off and on, and prints how Accel ran it. */
private object DoctoredQueries {
  def main(queries: Array[String]): Unit = {
    val spark = TestApplication(Map("spark.master" -> "local[1]"))
    try {
      val rows = "SELECT id, id % 3 AS k, string(id) AS s FROM range(0, 20, 1, 1)"
      Answers.withConf(spark, "spark.accel.enabled" -> "false") {
        spark.sql(s"CREATE TABLE t USING parquet AS $rows")
      }
      println(s"extensions: ${spark.sparkContext.conf.getOption("spark.sql.extensions")}")
      for ((sql, i) <- queries.zipWithIndex; plan <- plans(spark, sql)) {
        plan.all[AccelExec].foreach(node => println(s"$i: native ${node.nodeName}"))
        (plan.reasons ++ plan.hostCalls).foreach(reason => println(s"$i: reason $reason"))
      }
    } finally TestApplication.stop()
  }

  /** A CREATE TABLE runs only with Accel, and its table is then compared with its query. */
  private def plans(spark: SparkSession, sql: String): Seq[ExecutedPlan] =
    if (!sql.startsWith("CREATE")) Seq(Answers.compare(spark, ordered = false)(spark.sql(sql)))
    else {
      val plans = new ConcurrentLinkedQueue[ExecutedPlan]
      spark.listenerManager.register(new QueryExecutionListener {
        override def onSuccess(name: String, query: QueryExecution, nanos: Long): Unit =
          plans.add(new ExecutedPlan(query.executedPlan))
        override def onFailure(name: String, query: QueryExecution, e: Exception): Unit = ()
      })
      spark.sql(sql)
      spark.sparkContext.listenerBus.waitUntilEmpty()
      val ran = plans.asScala.toVector
      val expected = spark.sql(sql.substring(sql.indexOf("SELECT"))).collect().toSeq
      assert(expected.nonEmpty && spark.table(sql.split(' ')(2)).collect().toSeq == expected)
      ran
    }
}
