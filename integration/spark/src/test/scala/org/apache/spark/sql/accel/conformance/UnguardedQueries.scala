package org.apache.spark.sql.accel.conformance

import scala.util.Random

import org.apache.spark.sql.accel.conformance.Sql._

/**
 * Draws queries in which `calls` would fail on some rows of `table`, and Spark may never evaluate
 * them there: a HAVING, a join, a limit or an aggregate has dropped the row first.
 */
private final class UnguardedQueries(table: Table, calls: Seq[Guarded], random: Random) {
  private val t = table.name
  private val columns = Items(calls.zipWithIndex.map { case (call, i) => q"$call AS c$i" })
  private val read = table.narrowedTo(columns.unguarded).columns
  private val computed = q"(SELECT id, $columns FROM $t) l"

  /**
   * A relation with the ids of the rows on which no call fails. Its key is computed, so that Spark
   * infers no filter from it for the other side of a join.
   */
  private val harmless = q"(SELECT int(id div 1) AS k FROM $t WHERE id NOT IN ($Failing)) r"

  private val limit = q"LIMIT ${random.oneOf(1, 2, 3, 7)}"

  def next(): Query = random.nextInt(20) match {
    // Spark 4.1 reads stray memory when it groups by a map from Parquet, so it has no answer there.
    case n if n < 4 && !read.exists(_.kind.startsWith("map")) => dropping(having)
    case n if n < 10 => dropping(belowJoin)
    case n if n < 13 => dropping(inCondition)
    case n if n < 14 => dropping(belowGenerator)
    case n if n < 16 => dropping(inAggregate)
    // Spark makes both rows of a stack before the limit takes one.
    case n if n < 17 => dropping(q"SELECT id, stack(2, NULL, ${calls.head}) FROM $t $limit")
    case _ => Query(limited)
  }

  private def dropping(sql: Sql) = Query(sql, dropsFailingRows = true)

  private def having = {
    val keys = ("id" +: read.map(_.name)).mkString(", ")
    q"SELECT id, $columns FROM $t GROUP BY $keys HAVING max(id) NOT IN ($Failing)"
  }

  private def belowJoin = {
    val on = random.oneOf("l.id = r.k", "l.id = r.k", "l.id <= r.k AND l.id >= r.k")
    val select = "SELECT /*+ BROADCAST(r) */"
    val again = s"(SELECT id % 20 AS j FROM $t) s"
    random.oneOf(
      q"$select * FROM $computed JOIN $harmless ON $on",
      q"$select * FROM $harmless JOIN $computed ON $on AND (id + r.k) % 3 > 0",
      q"$select id, if(k IS NULL, NULL, c0) FROM $computed LEFT JOIN $harmless ON $on",
      q"$select * FROM $computed LEFT JOIN $harmless ON $on WHERE k IS NOT NULL OR id < 0",
      q"$select count(c0), count(*) FROM $computed JOIN $harmless ON $on GROUP BY id % 3",
      q"SELECT /*+ BROADCAST(r, s) */ * FROM $computed LEFT JOIN $again ON id = j JOIN $harmless ON $on"
    )
  }

  /** A join whose condition fails on a pair only after the pairs that may already have matched. */
  private def inCondition = {
    val strategy = random.oneOf("BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL")
    val keys = random.oneOf("", "k % 4 = id % 4 AND ")
    val test = q"${keys}CASE WHEN k + id >= 0 THEN (${calls.head}) IS NOT NULL OR k > 9 END"
    val (left, hint) = (s"(SELECT id AS k FROM $t) l", s"/*+ $strategy($t) */")
    random.oneOf(
      q"SELECT $hint k FROM $left LEFT SEMI JOIN $t ON $test",
      q"SELECT $hint k FROM $left LEFT ANTI JOIN $t ON $test",
      q"SELECT k FROM $left WHERE k = 3 OR EXISTS (SELECT 1 FROM $t WHERE $test)"
    )
  }

  private def belowGenerator = random.oneOf(
    q"SELECT * FROM $computed LATERAL VIEW explode(if(id IN ($Failing), array(), array(1, 2))) g",
    q"SELECT * FROM $computed LATERAL VIEW stack(2, id, -1) g AS k WHERE k NOT IN ($Failing)"
  )

  private def inAggregate = {
    val call = calls.head
    val rank = q"if(id IN ($Failing), NULL, id)"
    val function = random.oneOf(
      q"first($call)",
      q"first($call, true)",
      q"max_by($call, -id)",
      q"min_by($call, id)",
      q"max_by($call, $rank)",
      q"count($call) FILTER (WHERE id NOT IN ($Failing))"
    )
    q"SELECT $function FROM $t${random.oneOf("", " GROUP BY id % 3")}"
  }

  private def limited = {
    val all = s"(SELECT int(id div 1) AS k FROM $t) r"
    val select = "SELECT /*+ BROADCAST(r) */"
    random.oneOf(
      q"SELECT id, $columns FROM $t $limit",
      q"$select * FROM $computed JOIN $all ON id = k $limit",
      q"$select id FROM $t JOIN $all ON id = k AND CASE WHEN k >= id THEN (${calls.head}) IS NULL OR k >= 0 END $limit",
      q"$select id FROM $t JOIN $all ON if((${calls.head}) IS NULL, 0, id) = k $limit"
    )
  }
}
