package org.apache.spark.sql.accel.conformance

import scala.util.Random

import org.apache.spark.sql.accel.conformance.Sql._

/**
 * @param ordered whether the order of its rows is defined
 * @param dropsFailingRows whether its result is made only of values that raise no error
 */
private final case class Query(
    sql: Sql,
    ordered: Boolean = false,
    dropsFailingRows: Boolean = false)

/** Generates random queries over the small `tables`, and over `large`, which fills several batches. */
private final class Queries(
    templates: Templates,
    guards: Guards,
    tables: Seq[Table],
    large: Table,
    random: Random) {
  private val Seq(first, second) = random.shuffle(tables).take(2): @unchecked
  private val table = if (random.percent(6)) large else first

  /**
   * In some queries, each expression reads one very large value. It never reads two, since some
   * functions take time in proportion to the product of their arguments' sizes.
   */
  private val readsLargeValues = random.percent(10)
  private var largeLeft = false

  /** A query of expressions that fail on some rows and have no guard. */
  def unguarded(): Query = {
    val drawn = Seq.fill(12)(guarded(first, Guard.Absent)(anyCall(first, random.nextInt(2))))
    val calls = guards.partlyFailing(drawn).take(random.oneOf(1, 1, 2, 3))
    new UnguardedQueries(first, calls, random).next()
  }

  def joinChain(): Query = {
    val kind = if (random.percent(60)) "small" else keyKind
    def keyed() = {
      val t = random.oneOf(first, second)
      q"(SELECT ${value(t, kind)} AS a, ${value(t, kind)} AS b, bigint(id) AS n FROM ${t.name})"
    }
    new JoinChains(() => keyed(), random).next()
  }

  def next(): Query = random.nextInt(100) match {
    case n if n < 34 => projection
    case n if n < 42 => failure
    case n if n < 56 => aggregation
    case n if n < 70 => join
    case n if n < 75 => subquery
    case n if n < 85 => window
    case n if n < 91 => sort
    case n if n < 96 => setOperation
    case _ => generator
  }

  private def projection = {
    val calls = random.several(8, 16)(
      guarded(table)(interpretedAtTimes(anyCall(table, random.oneOf(0, 0, 1, 2)))))
    Query(q"SELECT id, ${Items(calls)} FROM ${source(table)}", ordered = true)
  }

  /** Selects many calls, and lets one failing row reach the first call that can raise an error. */
  private def failure = {
    val calls = Seq.fill(8)(guarded(first, Guard.Leaky)(anyCall(first, random.nextInt(2))))
    Query(q"SELECT id, ${Items(calls)} FROM ${first.name}")
  }

  private def aggregation = {
    val drawn = random.several(1, 6) {
      val call = fill(templates.aggregates, table)
      if (call.unguarded.startsWith("sort_array")) call
      else q"$call${sometimes(20)(q" FILTER (WHERE ${value(table, "boolean")})")}"
    }
    // For a DISTINCT call Spark first groups by its argument, which leaves the order of rows open.
    val regrouped = drawn.exists(_.unguarded.contains("(DISTINCT "))
    val calls = Items(drawn.filterNot(call => regrouped && seesOrder(call.unguarded)))
    def keys = Items(random.several(1, 3)(key(table)))
    Query(random.nextInt(10) match {
      case 0 | 1 => q"SELECT $calls FROM ${source(table)}"
      case 2 => q"SELECT DISTINCT $keys FROM ${source(table)}"
      case 3 =>
        val keyed = q"SELECT *, ${key(table)} AS k1, ${key(table)} AS k2 FROM ${source(table)}"
        val sets = random.oneOf("ROLLUP", "CUBE")
        q"SELECT k1, k2, grouping_id(), $calls FROM ($keyed) GROUP BY $sets(k1, k2)"
      case _ => q"SELECT $keys, $calls FROM ${source(table)} GROUP BY ALL"
    })
  }

  /** Whether an aggregate's template, which may start with `[[`, depends on the order of rows. */
  private def seesOrder(call: String) =
    call.matches("(?s)\\[*(first|last|m.._by|collect_list|listagg|approx_percentile).*")

  /** Two relations with the columns id, k1, k2, v and w, of which k1, k2 and v can be compared. */
  private def sides: (Sql, Sql) = {
    val (k1, k2, v) = (keyKind, random.oneOf("boolean", "small", keyKind), keyKind)
    def side(t: Table) =
      q"(SELECT id, ${value(t, k1)} AS k1, ${value(t, k2)} AS k2, ${value(t, v)} AS v, ${column(
          t)} AS w FROM ${source(t)})"
    (side(first), side(random.oneOf(first, second)))
  }

  private def comparison = q"l.v ${random.oneOf("<", "<=", "<>", ">")} r.v"

  private def join = {
    val (left, right) = sides
    val kind = random.oneOf("INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI")
    val strategy = random.oneOf("BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL")
    val hint = sometimes(85)(q"/*+ $strategy(${random.oneOf("l", "r")}) */ ")
    def equal(name: String) = q"l.$name ${random.oneOf("=", "=", "<=>")} r.$name"
    val on =
      if (random.percent(12)) comparison
      else
        q"${equal("k1")}${sometimes(30)(q" AND ${equal("k2")}")}${sometimes(40)(q" AND $comparison")}"
    val from = q"FROM $left l $kind JOIN $right r ON $on"
    Query(
      if (random.percent(80)) q"SELECT $hint* $from"
      else q"SELECT ${hint}l.id % 3, count(*), count(l.w), sum(l.id) $from GROUP BY ALL")
  }

  private def subquery = {
    val (left, right) = sides
    val not = random.oneOf("", "NOT ")
    val test = random.oneOf(
      q"l.k1 ${not}IN (SELECT k1 FROM $right r)",
      q"(l.k1, l.k2) ${not}IN (SELECT k1, k2 FROM $right r)",
      q"${not}EXISTS (SELECT 1 FROM $right r WHERE l.k1 = r.k1${sometimes(50)(q" AND $comparison")})",
      q"l.v < (SELECT max(v) FROM $right r${sometimes(50)(q" WHERE l.k1 = r.k1")})"
    )
    Query(q"SELECT * FROM $left l WHERE $test${sometimes(30)(q" OR l.id % 5 = 0")}")
  }

  private def window = {
    val partition = sometimes(75)(q"PARTITION BY ${Items(random.several(1, 2)(key(table)))} ")
    val total = q"${partition}ORDER BY ${sortKey(key(table))}, id"
    def frame(unit: String) = {
      def near = s"${random.nextInt(4)}"
      val from = random.oneOf("UNBOUNDED PRECEDING", s"$near PRECEDING", "CURRENT ROW")
      val to = random.oneOf("UNBOUNDED FOLLOWING", s"$near FOLLOWING", "CURRENT ROW")
      val apart = Seq("3 PRECEDING AND 1 PRECEDING", "1 FOLLOWING AND 2 FOLLOWING")
      s"$unit BETWEEN ${if (random.percent(15)) random.pick(apart) else s"$from AND $to"}"
    }
    def over(lines: Seq[Seq[Template]], spec: Sql) = {
      val calls = Items(random.several(1, 5)(q"${fill(lines, first)} OVER w"))
      q"SELECT id, $calls FROM ${source(first)} WINDOW w AS ($spec)"
    }
    val framed = templates.aggregates.filterNot(_.head.text.matches(".*(DISTINCT|sort_array).*"))
    // Spark's sort does not keep the order of ties.
    val tieless = framed.filterNot(line => seesOrder(line.head.text))
    val distance = sortKey(value(first, random.oneOf("small", "measure", "decimal", "date")))
    Query(random.nextInt(6) match {
      case 0 | 1 => over(templates.windows, total)
      case 2 | 3 => over(framed, q"$total ${frame("ROWS")}")
      case 4 =>
        over(tieless, q"$partition${sometimes(80)(q"ORDER BY $distance ${frame("RANGE")}")}")
      case _ =>
        val rank = random.oneOf("rank", "dense_rank", "row_number")
        val tieBreak = if (rank == "row_number") ", id" else ""
        val order = q"${partition}ORDER BY ${sortKey(key(table))}$tieBreak"
        val ranked = q"SELECT id, $rank() OVER ($order) AS n FROM ${source(table)}"
        q"SELECT * FROM ($ranked) WHERE n <= ${random.between(1, 4)}"
    })
  }

  private def sort = {
    val keys = Items(random.several(1, 3)(sortKey(key(table))))
    val limit = sometimes(50)(q" LIMIT ${random.oneOf(1, 7, 30, 2000)}")
    val offset = sometimes(20)(q" OFFSET ${random.oneOf(1, 9, 100)}")
    val columns = Items(random.several(1, 6)(column(table)))
    Query(
      q"SELECT id, $columns FROM ${source(table)} ORDER BY $keys, id$limit$offset",
      ordered = true)
  }

  private def setOperation = {
    val kinds = random.several(1, 2)(keyKind)
    def side(t: Table) =
      q"SELECT ${kinds.map(value(t, _)).reduce[Sql]((a, b) => q"$a, $b")} FROM ${source(t)}"
    val operation = random.oneOf("UNION", "INTERSECT", "EXCEPT") + random.oneOf("", " ALL")
    Query(q"${side(table)} $operation ${side(random.oneOf(first, second))}")
  }

  private def generator = {
    val view = q"LATERAL VIEW ${random.oneOf("", "OUTER ")}${fill(templates.generators, table)} g"
    Query(q"SELECT id, ${column(table)}, g.* FROM ${source(table)} $view", ordered = true)
  }

  private def sometimes(chance: Int)(part: => Sql): Sql =
    if (random.percent(chance)) Optional(part) else Text("")

  private def source(t: Table): Sql =
    q"(SELECT * FROM ${t.name}${sometimes(35)(q" WHERE ${guarded(t)(call(t, "boolean", 1))}")})"

  private def column(t: Table): Sql = Text(
    random.pick((if (readsLargeValues) t else t.withoutLargeValues).columns).name)

  private def keyKind: String =
    random.pick(if (random.percent(85)) Values.Scalar :+ "small" else Values.Orderable)

  private def key(t: Table): Sql = value(t, keyKind)

  private def sortKey(key: Sql): Sql =
    q"$key${random.oneOf("", " DESC")}${random.oneOf("", " NULLS FIRST", " NULLS LAST")}"

  private def fill(lines: Seq[Seq[Template]], t: Table): Sql =
    random.pick(random.pick(lines)).fill(random)(value(t, _))

  private def value(t: Table, kind: String): Sql =
    guarded(t)(if (random.percent(30)) call(t, kind, 0) else leaf(t, kind, constants = 0))

  private def guarded(t: Table, guard: Guard = Guard.Full)(body: => Typed): Guarded = {
    largeLeft = readsLargeValues
    Guarded(t.name, body, guard)
  }

  /** Spark interprets the body of a lambda, and its interpreter does not always agree with its generated code. */
  private def interpretedAtTimes(call: Typed): Typed =
    if (random.percent(4)) Typed("_", "NULL", q"transform(array(id), unused -> $call)") else call

  private def anyCall(t: Table, depth: Int): Typed =
    apply(random.pick(random.pick(templates.scalars)), t, depth)

  private def call(t: Table, kind: String, depth: Int): Typed = templates.returning(kind) match {
    case Seq() => leaf(t, kind, constants = 0)
    case lines => apply(random.pick(random.pick(lines)), t, depth)
  }

  /** The first argument is never a constant, since Spark would fold a call of only constants. */
  private def apply(template: Template, t: Table, depth: Int): Typed = {
    val constants = Iterator(0) ++ Iterator.continually(30)
    val body = template.fill(random) { kind =>
      val chance = constants.next()
      if (depth > 0 && random.percent(60)) call(t, kind, depth - 1) else leaf(t, kind, chance)
    }
    Typed(template.kind, nullOf(template.kind), body)
  }

  private def leaf(t: Table, kind: String, constants: Int): Typed = {
    val columns = t.columnsOf(kind) ++ (if (kind == "int") t.columnsOf("small").take(1) else Nil)
    val large = t.columnsOf(Table.Large + kind).filter(_ => largeLeft)
    largeLeft &&= large.isEmpty
    val text =
      if (large.nonEmpty) large.head
      else if (columns.nonEmpty && !random.percent(constants)) random.pick(columns)
      else if (random.percent(4)) nullOf(kind)
      else Values.domain(kind, random).literal(random)
    Typed(kind, nullOf(kind), Text(text))
  }

  private def nullOf(kind: String) =
    if (kind == "_") "NULL" else Values.domain(kind, random).nullLiteral
}
