package org.apache.spark.sql.accel.conformance

import java.nio.file.{Files, Path}

import scala.collection.compat._
import scala.io.Source
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.sql.Encoders
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.{Answers, SparkApi}
import org.apache.spark.sql.catalyst.analysis.{
  UnresolvedInlineTable,
  UnresolvedRelation,
  UnresolvedTableValuedFunction
}
import org.apache.spark.sql.catalyst.optimizer.{ConstantFolding, ConvertToLocalRelation}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan, UnresolvedWith}
import org.apache.spark.sql.catalyst.trees.TreePattern.UNRESOLVED_RELATION
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils

/** Compares the queries of Spark's own SQL suite. Other statements run on plain Spark. */
final class SparkSqlTests(application: SparkSession, journal: Journal, inputs: Path) {
  import SparkSqlTests._

  require(Files.isDirectory(inputs), s"$inputs is not a folder.")

  private val storedValues = new StoredValues(application)
  private val done = journal.entries.map(_.name).toSet

  /** Runs the files whose paths below `inputs` match, apart from the queries in the journal. */
  def run(pattern: String): Unit = {
    val paths =
      Using
        .resource(Files.walk(inputs))(_.iterator.asScala.toVector)
        .map(inputs.relativize(_).toString)
    val names = paths.filter(name => name.endsWith(".sql") && name.matches(pattern)).sorted
    require(names.nonEmpty, s"No file in $inputs matches $pattern.")
    for {
      name <- names if !Skipped(name)
      file = SparkSqlFile.read(inputs, name)
      (settings, n) <- file.configurations.zipWithIndex
    } run(s"$name:$n", file.statements, settings)
  }

  private def run(name: String, statements: Seq[String], settings: Settings): Unit = {
    val pending = statements.indices.filter(i =>
      Query.pattern.matcher(statements(i)).matches && !done(s"$name:$i"))
    for (last <- pending.lastOption) {
      val spark = application.newSession()
      spark.conf.set(AccelConf.Enabled.key, "false")
      for ((key, value) <- dialect(name) ++ settings) spark.conf.set(key, value)
      try {
        val text = statements.mkString(" ").toLowerCase(java.util.Locale.ROOT)
        for ((table, create) <- StandardTables if text.contains(table)) create(spark)
        for ((sql, i) <- statements.take(last + 1).zipWithIndex) {
          if (!Query.pattern.matcher(sql).matches) Raised.catching(spark.sql(sql))
          else if (pending.contains(i)) journal.add(check(spark, s"$name:$i", sql))
        }
      } finally spark.sessionState.catalog.reset()
    }
  }

  /**
   * Constants are folded only in queries that have other work for the engine, and where there are
   * variables, which Spark cannot otherwise send to its tasks.
   */
  private def check(spark: SparkSession, name: String, sql: String): Journal.Entry = {
    val parsed = Raised.catching(spark.withActive(spark.sessionState.sqlParser.parsePlan(sql)))
    val reads = parsed.exists(readsTable)
    val folds = reads || SparkApi.hasVariables(spark)
    val excluded = spark.conf.getOption(SQLConf.OPTIMIZER_EXCLUDED_RULES.key).toSeq ++
      Seq(ConvertToLocalRelation.ruleName) ++ Option.unless(folds)(ConstantFolding.ruleName)
    spark.experimental.extraOptimizations = Seq(storedValues)
    try {
      Answers.withConf(spark, SQLConf.OPTIMIZER_EXCLUDED_RULES.key -> excluded.mkString(",")) {
        Journal.Entry(name, sql, reads, new Judge(spark)(sql))
      }
    } finally spark.experimental.extraOptimizations = Nil
  }
}

private object SparkSqlTests {

  /** A statement that returns rows and changes nothing, after any leading comments. */
  private val Query =
    """(?is)(--[^\n]*\n\s*)*(\(|(SELECT|WITH|VALUES|FROM|TABLE)\b)(?!.*\bINSERT\s+(INTO|OVERWRITE)).*""".r

  /** A file that is skipped, because its queries pipe rows through other programs. */
  private val Skipped = Set("transform.sql")

  private def readsTable(plan: LogicalPlan): Boolean =
    plan.containsPattern(UNRESOLVED_RELATION) || plan.collectWithSubqueries {
      case _: UnresolvedRelation | _: UnresolvedInlineTable | _: LocalRelation | _: UnresolvedWith |
          _: UnresolvedTableValuedFunction =>
    }.nonEmpty

  /** The settings that Spark's own `SQLQueryTestSuite` applies to the files of each folder. */
  private def dialect(name: String): Settings =
    Seq("spark.sql.session.timeZone" -> "America/Los_Angeles") ++ (name.takeWhile(_ != '/') match {
      case "nonansi" => Seq("spark.sql.ansi.enabled" -> "false")
      case "timestampNTZ" => Seq("spark.sql.timestampType" -> "TIMESTAMP_NTZ")
      case "postgreSQL" => Seq("spark.sql.legacy.interval.enabled" -> "true")
      case _ => Nil
    })

  private val Wisconsin =
    ("unique1 unique2 two four ten twenty hundred thousand twothousand fivethous tenthous odd even"
      .split(' ')
      .map(_ + " int") ++ Seq("stringu1 string", "stringu2 string", "string4 string"))
      .mkString(", ")

  private val StandardTables: Seq[(String, SparkSession => Unit)] = Seq(
    selected("testdata", "int(id) AS key, string(id) AS value FROM range(1, 101, 1, 1)"),
    loaded("aggtest", "agg.data", "a int, b float"),
    loaded("onek", "onek.data", Wisconsin),
    loaded("tenk1", "tenk.data", Wisconsin)
  )

  private def selected(table: String, select: String): (String, SparkSession => Unit) =
    table -> (_.sql(s"CREATE TABLE $table USING parquet AS SELECT $select"))

  /** Loads a table from spark-sql's tests jar. Without that jar, Spark rejects queries on it. */
  private def loaded(table: String, file: String, schema: String): (String, SparkSession => Unit) =
    table -> { spark =>
      for (url <- Option(Utils.getSparkClassLoader.getResource(s"test-data/postgresql/$file"))) {
        val lines = Using.resource(Source.fromURL(url, "UTF-8"))(_.getLines().toVector)
        val text = spark.createDataset(lines)(Encoders.STRING).coalesce(1)
        spark.read.schema(schema).option("sep", "\t").csv(text).write.saveAsTable(table)
      }
    }
}
