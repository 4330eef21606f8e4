package org.apache.spark.sql.accel.search

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Locale
import java.util.regex.Pattern

import scala.collection.mutable
import scala.util.Random

import org.apache.commons.codec.binary.Hex

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.testing.{AccelSuite, ExecutedPlan}

/** A property test of the search index, on random text and conditions, for any kind of table. */
trait RandomSearches extends AccelSuite {
  protected val Indexed: Seq[String] = Seq("text", "n", "s.tag")

  protected def buildIndex(table: String, columns: String*): Row = {
    val arguments = (table +: columns).map(RandomSearches.literal).mkString(", ")
    spark.sql(s"SELECT * FROM accel_index($arguments)").head()
  }

  protected def metric(plan: ExecutedPlan, name: String): Long =
    plan.all[AccelExec].flatMap(_.metrics.get(name)).map(_.value).sum

  /**
   * Makes each change in turn, and compares searches with Spark's before and after the next build.
   * The view `more` has new rows for each change, with the columns id, text, n and s.
   *
   * @param read the table's present rows
   */
  protected def checkSearches(table: String, read: => DataFrame, seed: Long)(
      changes: (() => Any)*): Unit = {
    val random = new RandomSearches.Generator(new Random(seed))
    var (skipped, scanned) = (0L, 0L)
    def compare(count: Int): Unit = for (_ <- 1 to count) {
      val condition = random.condition(depth = 2)
      withClue(s"seed $seed: $condition\n") {
        val plan = checkAnswer(read.where(condition).select("id"))
        skipped += metric(plan, "rowsSkippedBySearchIndex")
        scanned += metric(plan, "scannedRows")
      }
    }
    for ((change, step) <- changes.zipWithIndex) {
      spark
        .createDataFrame(random.rows(4000))
        .selectExpr("_1 AS id", "string(_2) AS text", "_3 AS n", "named_struct('tag', _4) AS s")
        .coalesce(1)
        .localCheckpoint()
        .createOrReplaceTempView("more")
      change()
      if (step > 0) compare(RandomSearches.PerStep / 2)
      assert(buildIndex(table, Indexed: _*).getAs[Long]("skipped") == 0)
      compare(RandomSearches.PerStep)
    }
    assert(skipped > scanned / 4, s"seed $seed")
  }
}

object RandomSearches {

  /** Set these to search for longer, or elsewhere. */
  val PerStep: Int = sys.env.get("ACCEL_SEARCHES").fold(3)(_.toInt)
  val Seed: Long = sys.env.get("ACCEL_SEARCH_SEED").fold(1L)(_.toLong)

  def literal(text: String): String = "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

  private val Parts =
    "Time|out| |ERROR|%|_|\\|.|'|(|é|É|ß|\u212a|\u0130|\u0307|Σ|日本|😀|\n|\ufffd".split('|').toSeq

  final class Generator(random: Random) {
    private val seen = mutable.ArrayBuffer.empty[(String, Int, String)]

    private def oneOf[T](choices: T*): T = choices(random.nextInt(choices.size))
    private def hex() = random.nextInt(1 << 20).toHexString
    private def text() =
      Seq.fill(random.nextInt(7))(oneOf(hex(), oneOf(Parts: _*))).mkString + hex()

    /** Some texts are invalid UTF-8, which Spark's patterns take for the replacement character. */
    def rows(count: Int): Seq[(Long, Array[Byte], Int, String)] = Seq.fill(count) {
      val (value, n, tag) = (text(), random.nextInt(), hex())
      seen += ((value, n, tag))
      val pieces = value.split("\ufffd", -1).map(_.getBytes(UTF_8))
      val bytes = pieces.reduce(_ ++ oneOf("\ufffd".getBytes(UTF_8), Hex.decodeHex("ff")) ++ _)
      (seen.size.toLong, if (random.nextInt(30) == 0) null else bytes, n, tag)
    }

    def condition(depth: Int): String = random.nextInt(if (depth > 0) 10 else 1) match {
      case 7 | 8 => s"(${condition(depth - 1)} OR ${condition(depth - 1)})"
      case 9 => s"(${condition(depth - 1)} AND NOT ${condition(depth - 1)})"
      case _ => test()
    }

    /** A test that one of the rows made so far is likely to pass. */
    private def test(): String = {
      def row() = seen(random.nextInt(seen.size))
      val (value, n, tag) = row()
      val cut = value.offsetByCodePoints(0, random.nextInt(value.codePointCount(0, value.length)))
      val (head, tail) = (value.take(cut), value.drop(value.offsetByCodePoints(cut, 1)))
      def like(text: String, escape: String = "\\") =
        text.flatMap(c => if (s"%_$escape".contains(c)) s"$escape$c" else s"$c")
      oneOf(
        s"text = ${literal(value)}",
        s"text IN (${literal(value)}, ${literal(row()._1)})",
        s"contains(text, ${literal(tail)})",
        s"startswith(text, ${literal(head)})",
        s"endswith(text, ${literal(tail)})",
        s"text LIKE ${literal(s"${like(head)}_${like(tail)}")}",
        s"text LIKE ${literal(s"%${like(head, ".")}%${like(tail, ".")}")} ESCAPE '.'",
        s"text LIKE ANY (${literal(s"_%${like(tail)}")}, ${literal(s"%${row()._3}_%")})",
        s"text ILIKE ${literal(s"%${like(tail.toUpperCase(Locale.ROOT))}%")}",
        s"lower(text) = ${literal(value.toLowerCase(Locale.ROOT))}",
        s"text RLIKE ${literal(s"(?s)${Pattern.quote(head)}.(${Pattern.quote(tail)}|never)x?")}",
        s"text RLIKE ${literal(s"(?i)${Pattern.quote(tail.toUpperCase(Locale.ROOT))}$$")}",
        s"n = $n",
        s"n IN (${Seq.fill(oneOf(2, 80))(row()._2).mkString(", ")})",
        s"s.tag <=> '$tag'",
        s"s.tag LIKE '%$tag%'"
      )
    }
  }
}
