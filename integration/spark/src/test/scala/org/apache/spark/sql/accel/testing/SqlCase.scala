package org.apache.spark.sql.accel.testing

import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.AccelConf

/** A file of SQL statements, in the format that `integration/conformance/README.md` describes. */
final case class SqlCase(statements: Seq[SqlCase.Statement]) {

  /** Runs the case in a session and a database of its own. */
  def run(application: SparkSession): Unit = {
    val spark = application.newSession()
    spark.conf.set(AccelConf.Enabled.key, "false")
    spark.sql("CREATE DATABASE sql_case")
    try {
      spark.sql("USE sql_case")
      statements.foreach(_.run(spark))
    } finally spark.sql("DROP DATABASE sql_case CASCADE")
  }
}

object SqlCase {
  private val Query = """(?is)(\(|(SELECT|WITH|VALUES|FROM|TABLE)\b).*""".r
  private val Error = "-- error: (.+)".r

  final case class Statement(
      line: Int,
      sql: String = "",
      ordered: Boolean = false,
      native: Boolean = false,
      error: Option[String] = None) {

    def run(spark: SparkSession): Unit =
      try {
        if (Query.pattern.matcher(sql).matches) {
          val failure = expectedError(spark)
          val plan = failure match {
            case Some(condition) => Answers.compareErrors(spark, condition)(spark.sql(sql))
            case None => Answers.compare(spark, ordered)(spark.sql(sql))
          }
          if (native) assertNative(plan, failure.isDefined)
        } else spark.sql(sql)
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
