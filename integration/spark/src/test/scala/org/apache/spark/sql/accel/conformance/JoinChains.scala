package org.apache.spark.sql.accel.conformance

import scala.util.Random

import org.apache.spark.sql.accel.conformance.Sql._

/**
 * Generates trees of joins, groupings and subqueries over filtered tables, which is where the
 * rewrites of joins apply. Every relation has the keys `a` and `b`, and the bigint `n`.
 *
 * @param table makes such a relation of one table
 */
private final class JoinChains(table: () => Sql, random: Random) {

  def next(): Query = {
    val rows = relation(random.between(2, 5))
    Query(q"SELECT a, b, count(*), sum(n) FROM $rows GROUP BY a, b")
  }

  private def relation(tables: Int): Sql =
    if (tables == 1) (if (random.percent(25)) grouped(leaf) else leaf)
    else {
      val right = if (tables > 2 && random.percent(25)) 2 else 1
      val left = relation(tables - right)
      random.nextInt(10) match {
        case 0 => correlated(left, relation(right))
        case 1 => usedTwice(left, if (right == 1) counted else grouped(relation(right)))
        case 2 => grouped(join(left, relation(right)))
        case 3 => join(left, grouped(relation(right)))
        case 4 | 5 if tables > 2 => snowflake(relation(tables - 2))
        case _ => join(left, relation(right))
      }
    }

  private def leaf: Sql = q"(SELECT * FROM ${table()}${sometimes(50)(q" WHERE $selective")})"

  private def selective: Sql = q"n % ${random.between(2, 6)} = ${random.nextInt(2)}"

  private def key: String = random.oneOf("a", "a", "b")

  private def grouped(rows: Sql): Sql = {
    val b = random.oneOf("b", "max(b) AS b")
    val n = random.oneOf("sum(n)", "count(*)", "max(n)")
    val groups = q"SELECT a, $b, $n AS n FROM $rows GROUP BY ALL"
    q"(SELECT * FROM ($groups)${sometimes(50)(q" WHERE $selective")})"
  }

  private def join(left: Sql, right: Sql): Sql = {
    val kind = random.pick(
      Seq.fill(5)("INNER") ++ Seq("LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT SEMI", "LEFT ANTI"))
    val hint = sometimes(50)(q"/*+ BROADCAST(${random.oneOf("l", "r", "r", "r")}) */ ")
    def equal = q"l.$key ${if (random.percent(7)) "<=>" else "="} r.$key"
    val on = q"$equal${sometimes(15)(q" AND $equal")}${sometimes(20)(q" AND l.n <> r.n")}"
    def side = if (kind.startsWith("LEFT ")) "l" else random.oneOf("l", "r")
    val columns = q"$side.$key AS a, $side.$key AS b, $side.n"
    q"(SELECT $hint$columns FROM $left l $kind JOIN $right r ON $on)"
  }

  /** Joins `rows` to a broadcast table, and that to a filtered one. */
  private def snowflake(rows: Sql): Sql = {
    def kind = random.oneOf("", "", "", "LEFT ")
    val far = q"(SELECT * FROM ${table()} WHERE $selective)"
    val joins = q"${kind}JOIN $leaf d ON l.$key = d.a ${kind}JOIN $far e ON d.b = e.$key"
    q"(SELECT /*+ BROADCAST(d, e) */ l.a, d.b, l.n FROM $rows l $joins)"
  }

  /** Groups whose expressions cannot fail. */
  private def counted: Sql = q"(SELECT a, b, count(*) AS n FROM ${table()} GROUP BY a, b)"

  private def correlated(outer: Sql, inner: Sql): Sql = {
    val matches = q"FROM $inner r WHERE r.$key = l.$key"
    val test = random.oneOf(
      q"l.n >= (SELECT ${random.oneOf("min(n)", "count(*)")} $matches)",
      q"${random.oneOf("", "NOT ")}EXISTS (SELECT 1 $matches)${sometimes(40)(q" OR $selective")}",
      q"l.$key ${random.oneOf("", "NOT ")}IN (SELECT $key FROM $inner r)"
    )
    q"(SELECT * FROM $outer l WHERE $test)"
  }

  /** Only one of the two uses of `groups` drops the group whose key is null. */
  private def usedTwice(rows: Sql, groups: Sql): Sql = {
    val joined = q"SELECT l.a, l.b, g.n FROM $rows l JOIN g ON l.$key = g.a"
    val again = random.oneOf("WHERE g.n < (SELECT max(n) FROM g)", "UNION ALL SELECT * FROM g")
    q"(WITH g AS $groups $joined $again)"
  }

  private def sometimes(chance: Int)(part: => Sql): Sql =
    if (random.percent(chance)) Optional(part) else Text("")
}

private object JoinChains {

  /** Settings under which the tables count as large, and some of their rows as few. */
  def settings(random: Random): Settings = Seq(
    "spark.sql.adaptive.enabled" -> "true",
    "spark.sql.shuffle.partitions" -> "2",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes" -> "100",
    "spark.sql.autoBroadcastJoinThreshold" -> "1",
    "spark.sql.adaptive.autoBroadcastJoinThreshold" -> random.oneOf("1", "200", "600")
  )
}
