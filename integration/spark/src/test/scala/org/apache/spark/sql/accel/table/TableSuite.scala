package org.apache.spark.sql.accel.table

import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.atomic.AtomicInteger

import scala.jdk.CollectionConverters._

import org.apache.commons.lang3.exception.ExceptionUtils

import org.apache.spark.SparkThrowable
import org.apache.spark.scheduler.{SparkListener, SparkListenerEvent}
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.{AccelExec, AccelTableWriteExec}
import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.testing.{AccelSuite, Answers, ExecutedPlan}
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd

/** The base of the suites that test a table format. Plain Spark gives every expected value. */
abstract class TableSuite extends AccelSuite {

  /** The format's name in a USING clause. */
  protected def provider: String

  /** The start of the names of the format's tables. */
  protected def namespace: String

  /** What the format's log says about each commit, apart from times, sizes and names. */
  protected def history(table: String): Seq[Any]

  /** The statistics of each of the table's files, in an order that does not depend on names. */
  protected def statistics(table: String): Seq[String]

  protected def sql(text: String): DataFrame = spark.sql(text)

  protected def onSpark[T](body: => T): T = withConf(AccelConf.Enabled.key -> "false")(body)

  protected def newName(): String = s"$namespace.t${TableSuite.Tables.incrementAndGet()}"

  /** Has plain Spark run statements, in which `$t` is a new table. Returns the table's name. */
  protected def prepared(statements: String*): String = {
    val table = newName()
    onSpark(statements.foreach(statement => sql(statement.replace("$t", table))))
    table
  }

  /** The plans of all the queries that `body` runs. */
  protected def plansOf(body: => Any): Seq[ExecutedPlan] = {
    val plans = new ConcurrentLinkedQueue[ExecutedPlan]
    val listener = new SparkListener {
      override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
        case end: SparkListenerSQLExecutionEnd if end.qe != null =>
          plans.add(new ExecutedPlan(end.qe.executedPlan))
        case _ =>
      }
    }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    try {
      body
      spark.sparkContext.listenerBus.waitUntilEmpty()
    } finally spark.sparkContext.removeSparkListener(listener)
    plans.asScala.toSeq
  }

  protected def total(plan: ExecutedPlan, metric: String): Long = plan
    .all[AccelExec]
    .filter(node => ScanSource.unapply(node.original).isDefined)
    .map(_.metrics(metric).value)
    .sum

  /** Checks that Accel gives Spark's answer, and that the sidecar decoded every split. */
  protected def checkDecoded(query: String): ExecutedPlan = {
    val plan = checkNative(sql(query))
    assert(total(plan, "hostSplits") == 0, plan)
    plan
  }

  /** The condition, or else the class, of each error from the outermost to the root cause. */
  protected def errorOf(statement: String): Seq[String] =
    ExceptionUtils.getThrowables(intercept[Throwable](sql(statement))).toSeq.map {
      case error: SparkThrowable if Errors.condition(error) != null => Errors.condition(error)
      case error => error.getClass.getName
    }

  /** Two tables, of which plain Spark changes one and Accel the other. `$t` stands for either. */
  protected final class Twins(create: String*) {
    val ofSpark: String = prepared(create: _*)
    val ofAccel: String = prepared(create: _*)

    /** Runs a statement on both, and returns Accel's plans. Strict mode fails any fallback. */
    def run(statement: String, strict: Boolean = true): Seq[ExecutedPlan] = {
      onSpark(sql(statement.replace("$t", ofSpark)))
      val mode = if (strict) AccelConf.Modes.Strict else AccelConf.Modes.Auto
      withConf(AccelConf.Mode.key -> mode)(plansOf(sql(statement.replace("$t", ofAccel))))
    }

    /** Runs a statement on both, and checks that Accel wrote its files natively. */
    def write(statement: String, strict: Boolean = true): Seq[ExecutedPlan] = {
      val plans = run(statement, strict)
      assert(plans.exists(_.all[AccelTableWriteExec].nonEmpty), plans.mkString("\n"))
      plans
    }

    /** Checks that a statement fails in the same way on both, and returns the errors. */
    def fail(statement: String): Seq[String] = {
      val expected = onSpark(errorOf(statement.replace("$t", ofSpark)))
      val actual = errorOf(statement.replace("$t", ofAccel))
      assert(actual.last == expected.last, s"$actual, and on Spark $expected")
      actual
    }

    /** Checks that plain Spark gets the same rows from both. */
    def compare(query: String = "SELECT * FROM $t"): Unit = compareEach(query.replace("$t", _))

    /** The times of commits, which Delta's change feed has, are left out. */
    def compareEach(query: String => String): Unit = onSpark {
      def rows(table: String) = sql(query(table)).drop("_commit_timestamp").collect().toSeq
      val difference = Answers.difference(rows(ofSpark), rows(ofAccel), false, false)
      assert(difference.isEmpty, query(ofAccel))
    }

    def compareHistory(): Unit = onSpark(assert(history(ofAccel) == history(ofSpark)))

    def compareStatistics(): Unit = onSpark {
      val expected = statistics(ofSpark)
      assert(expected.nonEmpty && statistics(ofAccel) == expected)
    }
  }

  /** Offers the view `edges`: one file with every type, nulls, and values that trip statistics. */
  protected def edges(): Unit = table(
    "edges",
    spark
      .range(0, 3000, 1, 1)
      .selectExpr(
        "id",
        "IF(id % 11 = 0, NULL, CAST(id % 5 - 2 AS INT)) AS k",
        "CASE id % 4 WHEN 0 THEN '' WHEN 1 THEN 'a/b=é' WHEN 2 THEN 'x' END AS tag",
        "IF(id % 7 = 0, NULL, concat(repeat(IF(id % 2 = 0, '😀z', 'a'), IF(id = 8, 3000, 20)), id)) AS text",
        "CASE id % 9 WHEN 0 THEN double('NaN') WHEN 1 THEN NULL ELSE id / 7 END AS x",
        "CAST(IF(id % 2 = 0, '-0.0', '-1.5') AS FLOAT) AS below",
        "CAST(id % 3 AS DOUBLE) AS above",
        "CAST(id / 100 - 9 AS DECIMAL(9, 2)) AS small",
        "CAST(id * 1234567890123 - 5 AS DECIMAL(30, 4)) AS wide",
        "date_add(DATE'1969-11-20', CAST(id % 90 AS INT)) AS day",
        "timestamp_micros(id * 100000007 - 86400000000) AS at",
        "id % 2 = 0 AS flag",
        "CAST(CAST(id AS STRING) AS BINARY) AS bytes",
        "IF(id % 6 = 0, NULL, named_struct('a', IF(id % 5 = 0, NULL, id), 'b', concat('s', id))) AS s",
        "IF(id % 8 = 0, NULL, array(id, NULL)) AS list",
        "map(concat('k', id % 3), named_struct('v', id)) AS m",
        "CAST(NULL AS INT) AS nothing"
      )
  )
}

private object TableSuite {
  val Tables = new AtomicInteger
}
