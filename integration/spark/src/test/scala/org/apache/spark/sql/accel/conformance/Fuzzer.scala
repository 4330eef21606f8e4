package org.apache.spark.sql.accel.conformance

import java.nio.file.Paths

import scala.annotation.tailrec
import scala.collection.compat._
import scala.collection.compat.immutable.LazyList
import scala.util.Random
import scala.util.hashing.byteswap64

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.Answers

/**
 * Compares random queries. A query depends only on the seed, its number and the templates.
 *
 * @param families a pattern for the families of scalar functions to use
 */
final class Fuzzer(application: SparkSession, journal: Journal, seed: Long, families: String) {
  import Fuzzer._

  private val templates = Templates.read(TemplatesFile, families)
  private val spark = application.newSession()
  private val judge = new Judge(spark)
  spark.conf.set(AccelConf.Enabled.key, "false")

  /** Runs the first `count` queries of the seed, skipping those that the journal already has. */
  def run(count: Int): Unit = run(0 until count)

  /** Like `run`, but only the seed's queries that are [[JoinChains]]. */
  def runJoinChains(count: Int): Unit = run(Iterator.from(0).filter(isJoinChain).take(count).toList)

  private def run(wanted: Seq[Int]): Unit = {
    val done = journal.entries.map(_.name).toSet
    val numbers = wanted.filterNot(n => done(name(n)))
    for ((round, numbers) <- numbers.groupBy(_ / QueriesPerRound).toSeq.sortBy(_._1)) {
      val random = randomFor(-1L - round)
      val small = Seq(Table.random("t1", 40, random), Table.random("t2", 16, random))
      val large = small.head.withoutLargeValues.copy(name = "t3", copies = 120)
      val tables = small :+ large
      inDatabase("fuzz", tables) {
        val guards = new Guards(spark, tables)
        for (n <- numbers) {
          val random = randomFor(n)
          val unguarded = random.percent(UnguardedPercent)
          val usual = settings(random, ansi = unguarded && random.percent(90))
          val chosen =
            if (isJoinChain(n)) (usual ++ JoinChains.settings(random)).toMap.toSeq else usual
          Answers.withConf(spark, chosen: _*) {
            val queries = new Queries(templates, guards, small, large, random)
            val query =
              if (isJoinChain(n)) queries.joinChain()
              else if (unguarded) queries.unguarded()
              else queries.next()
            check(name(n), query, chosen, tables, guards)
          }
        }
      }
    }
  }

  private def name(number: Int) = s"fuzz-$seed-$number"

  private def randomFor(number: Long) = new Random(byteswap64(byteswap64(seed) + number))

  private def check(
      name: String,
      query: Query,
      settings: Settings,
      tables: Seq[Table],
      guards: Guards): Unit = {
    val sql = guards.text(query.sql)
    def guarded = Option.when(query.dropsFailingRows)(guards.guardedText(query.sql))
    val finding = judge(sql, query.ordered, query.sql.parts.map(guards.text), guarded)
    journal.add(Journal.Entry(name, sql, readsTable = true, finding))
    if (Verdict.isWrong(finding.verdict) || finding.verdict == Verdict.OtherPlan) {
      def differs(text: String) = judge.differs(text, query.ordered, finding.fallbacks.nonEmpty)
      val least =
        guards.text(shrink(query.sql, QuerySteps)(_.smaller)(s => differs(guards.text(s))))
      val used = tables.filter(t => least.contains(s"FROM ${t.name}")).map(_.narrowedTo(least))
      val data = shrink(used, TableSteps)(fewerRows)(inDatabase("shrink", _)(differs(least)))
      val (expected, found) = inDatabase("shrink", data) {
        (Outcome.of(spark, least), judge(least, query.ordered))
      }
      val lines = Seq(s"-- ${found.verdict}. ${found.detail.linesIterator.mkString(" ")}") ++
        data.map(_.create + ";") ++
        settings.map { case (key, value) => s"SET $key=$value;" } ++
        expected.condition.map("-- error: " + _) ++
        Option.when(query.ordered)("-- ordered") :+ s"$least;\n"
      journal.addCase(name, lines.mkString("\n"))
    }
  }

  private def inDatabase[T](database: String, tables: Seq[Table])(body: => T): T = {
    val catalog = spark.sessionState.catalogManager
    val before = catalog.currentNamespace
    spark.sql(s"CREATE DATABASE $database")
    try {
      catalog.setCurrentNamespace(Array(database))
      tables.foreach(table => spark.sql(table.create))
      body
    } finally {
      catalog.setCurrentNamespace(before)
      spark.sql(s"DROP DATABASE $database CASCADE")
    }
  }
}

private object Fuzzer {
  private val TemplatesFile =
    Paths.get(sys.props.getOrElse("accel.templates", "../conformance/templates.txt"))

  private val QueriesPerRound = 160
  private val UnguardedPercent = 35
  private val QuerySteps = 24
  private val TableSteps = 8

  private def isJoinChain(number: Int) = number % 10 == 9

  private val Zones = Seq(
    "UTC",
    "America/Los_Angeles",
    "America/Sao_Paulo",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Apia",
    "-03:30")

  private def settings(random: Random, ansi: Boolean): Settings = Seq(
    "spark.sql.ansi.enabled" -> (ansi || random.nextBoolean()).toString,
    "spark.sql.session.timeZone" -> random.pick(Zones),
    "spark.sql.adaptive.enabled" -> random.nextBoolean().toString,
    "spark.sql.shuffle.partitions" -> random.oneOf("1", "2")
  )

  private def fewerRows(tables: Seq[Table]): LazyList[Seq[Table]] = for {
    (table, i) <- tables.zipWithIndex.sortBy(-_._1.ids.size).to(LazyList) if table.ids.size > 1
    half <- table.ids.grouped((table.ids.size + 1) / 2)
  } yield tables.updated(i, table.copy(ids = half))

  /** Shrinks `start` for as long as it still fails, calling `fails` at most `tries` times. */
  @tailrec
  private def shrink[T](start: T, tries: Int)(smaller: T => LazyList[T])(fails: T => Boolean): T =
    smaller(start).take(tries).zipWithIndex.find(candidate => fails(candidate._1)) match {
      case Some((next, tried)) => shrink(next, tries - tried - 1)(smaller)(fails)
      case None => start
    }
}
