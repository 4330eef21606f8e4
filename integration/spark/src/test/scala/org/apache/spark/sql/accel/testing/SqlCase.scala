package org.apache.spark.sql.accel.testing

import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.{AnalysisException, SparkSession}
import org.apache.spark.sql.accel.AccelConf

/** A file of SQL statements, in the format that `integration/conformance/README.md` describes. */
final case class SqlCase(statements: Seq[SqlCase.Statement]) {

  /**
   * Runs the case in a session and a database of its own. Returns the statements that it skipped,
   * because this release of Spark lacks their syntax, functions or types.
   */
  def run(application: SparkSession): Seq[SqlCase.Statement] = {
    val spark = application.newSession()
    spark.conf.set(AccelConf.Enabled.key, "false")
    for ((key, value) <- TestApplication.ModernCalendar) spark.conf.set(key, value)
    spark.sql("CREATE DATABASE sql_case")
    try {
      spark.sql("USE sql_case")
      statements.filterNot(_.run(spark))
    } finally spark.sql("DROP DATABASE sql_case CASCADE")
  }
}

object SqlCase {
  private val Query = """(?is)(\(|(SELECT|WITH|VALUES|FROM|TABLE)\b).*""".r
  private val Since = "-- since: (.+)".r
  private val Error = "-- error: (.+)".r

  final case class Statement(
      line: Int,
      sql: String = "",
      ordered: Boolean = false,
      native: Boolean = false,
      error: Option[String] = None,
      since: Option[String] = None) {

    def isQuery: Boolean = Query.pattern.matcher(sql).matches

    /** Returns false if plain Spark rejects the statement, which Spark 4.1.2 must not do. */
    def run(spark: SparkSession): Boolean =
      try {
        def isValid =
          try { spark.sql(sql); true }
          catch { case _: AnalysisException if !SparkVersion.isReference => false }
        val accepted = since.forall(SparkVersion.since) && isValid
        if (accepted && isQuery) {
          val failure = expectedError(spark)
          val plan = failure match {
            case Some(condition) => Answers.compareErrors(spark, condition)(spark.sql(sql))
            case None => Answers.compare(spark, ordered)(spark.sql(sql))
          }
          if (native) assertNative(plan, failure.isDefined)
        }
        accepted
      } catch {
        case e @ (_: Exception | _: AssertionError) =>
          throw new AssertionError(s"Line $line: $sql\n${e.getMessage}", e)
      }

    /**
     * The case files name the errors of Spark 4.1.2. On any other release, ask Spark what it raises.
     */
    private def expectedError(spark: SparkSession): Option[String] =
      if (SparkVersion.isReference) error else Answers.conditionOf(spark.sql(sql))

    /**
     * Stages above a failed one are never planned, so after a failure only recorded reasons count.
     */
    private def assertNative(plan: ExecutedPlan, failed: Boolean): Unit =
      if (failed) plan.assertNativeSoFar() else plan.assertNative()
  }

  def read(file: Path): SqlCase = parse(Files.readAllLines(file).asScala.toSeq)

  def parse(lines: Seq[String]): SqlCase = {
    val statements = Seq.newBuilder[Statement]
    var allNative = false
    var next = Statement(line = 0)
    for ((text, index) <- lines.map(_.stripTrailing()).zipWithIndex) text match {
      case "-- ordered" => next = next.copy(ordered = true)
      case "-- native" => next = next.copy(native = true)
      case "-- all native" => allNative = true
      case Since(version) => next = next.copy(since = Some(version))
      case Error(condition) => next = next.copy(error = Some(condition))
      case _ if text.isEmpty || text.startsWith("--") =>
      case _ =>
        next =
          if (next.sql.isEmpty) next.copy(line = index + 1, sql = text)
          else next.copy(sql = s"${next.sql}\n$text")
        if (text.endsWith(";")) {
          statements += next.copy(sql = next.sql.init, native = next.native || allNative)
          next = Statement(line = 0)
        }
    }
    require(next.sql.isEmpty, s"The statement at line ${next.line} does not end with a semicolon.")
    SqlCase(statements.result())
  }
}
