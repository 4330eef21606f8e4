package org.apache.spark.sql.accel.table

import scala.collection.mutable
import scala.util.Random

import org.apache.spark.sql.accel.exec.AccelTableWriteExec

/**
 * Runs a seeded sequence of statements and schema changes with Accel off and on, and compares the
 * two tables after each commit. ACCEL_TEST_SEEDS=N runs N seeds, each three times as long.
 */
trait RandomStatements extends TableSuite {

  /** The statement that creates an empty table of `columns`, partitioned by `p` or not at all. */
  protected def create(columns: String, partitioned: Boolean, mergesOnRead: Boolean): String

  protected def compaction: String

  /** A query of the rows that the commit numbered `version` changed. */
  protected def changesOf(table: String, version: Int): String

  /** The number of the table's last commit. */
  protected def version(table: String): Int

  /** The expression of the path of a row's file. */
  protected def fileColumn: String

  /** Offers the view `recorded`: each file's `path`, `rows`, `nulls`, `lower` and `upper`. */
  protected def recorded(table: String, column: String): Unit

  private val seeds = sys.env.get("ACCEL_TEST_SEEDS").map(_.toInt)

  for (seed <- 0 until seeds.getOrElse(1)) test(s"random statements, seed $seed") {
    val mergesOnRead = seed % 2 == 0
    val columns = "id BIGINT, p INT, text STRING, n INT"
    val twins = new Twins(create(columns, partitioned = seed % 3 != 1, mergesOnRead))
    val statements = new Statements(new Random(seed), compaction)
    var native = 0
    for (statement <- statements.take(if (seeds.isEmpty) 7 else 21)) withClue(statement) {
      val before = version(twins.ofSpark)
      native += twins.run(statement).count(_.all[AccelTableWriteExec].nonEmpty)
      twins.compare()
      checkNative(sql(s"SELECT * FROM ${twins.ofAccel}"))
      twins.compareHistory()
      if (version(twins.ofSpark) > before && !statement.startsWith(
          "ALTER") && statement != compaction) {
        twins.compareEach(changesOf(_, before + 1))
      }
      checkStatistics(twins.ofAccel, statements.anyColumn(), exact = !mergesOnRead)
    }
    assert(native > 0)
  }

  /** If rows are deleted on read, a file's statistics also count rows that the table has lost. */
  private def checkStatistics(table: String, column: String, exact: Boolean): Unit = onSpark {
    recorded(table, column)
    val is = if (exact) "=" else ">="
    val untrue = sql(s"""
      SELECT * FROM (
        SELECT $fileColumn AS file, count(*) AS n, count($column) AS known, min($column) AS least, max($column) AS most
        FROM $table GROUP BY 1)
      LEFT JOIN recorded ON substring_index(file, '/', -1) = substring_index(path, '/', -1)
      WHERE path IS NULL OR NOT (rows $is n AND nulls $is n - known AND lower <= least AND upper >= most)""")
    assert(untrue.collect().isEmpty, column)
  }
}

/** An endless sequence of statements on the table `$t`. Every row that they add has a new `id`. */
private final class Statements(random: Random, compaction: String) extends Iterator[String] {
  private val values = Map(
    "STRING" -> "concat(IF(id % 4 = 0, 'é😀', ''), substr(sha1(string(id * #)), 1, int(id % 41)))",
    "INT" -> "int(id * # % 1009 - 500)",
    "DECIMAL(22, 3)" -> "CAST(id * # / 7 AS DECIMAL(22, 3))",
    "DATE" -> "date_add(DATE'1969-06-01', int(id * # % 999))"
  )
  private val columns = mutable.Buffer("text" -> "STRING", "n" -> "INT")
  private var (ids, names) = (0, 0)

  /** Each kind comes once before any comes again. */
  private val kinds: Iterator[() => String] = Iterator.single(() => insert()) ++ Iterator
    .continually(
      random.shuffle(
        List(merge _, merge _, update _, delete _, insert _, alter _, () => compaction)))
    .flatten

  override def hasNext: Boolean = true
  override def next(): String = kinds.next()()

  def anyColumn(): String = oneOf(columns.toSeq)._1

  private def insert() = s"INSERT INTO $$t ${rows(ids)}"
  private def delete() = s"DELETE FROM $$t WHERE ${condition("")}"

  private def update() = {
    val (name, typeName) = oneOf(columns.toSeq)
    val moved = oneOf(Seq("", ", p = int(id % 2)"))
    s"UPDATE $$t SET $name = ${value(typeName)}$moved WHERE ${condition("")}"
  }

  private def merge() = {
    val clauses = Seq(
      s"WHEN MATCHED AND ${condition("t.")} THEN DELETE",
      s"WHEN MATCHED ${oneOf(Seq("", s"AND ${condition("s.")}"))} THEN UPDATE SET *",
      s"WHEN NOT MATCHED AND ${condition("s.")} THEN INSERT *",
      s"WHEN NOT MATCHED BY SOURCE AND ${condition("t.")} THEN ${oneOf(Seq("DELETE", "UPDATE SET p = 9"))}"
    )
    val chosen =
      Iterator.continually(clauses.filter(_ => random.nextInt(3) > 0)).find(_.nonEmpty).get
    s"MERGE INTO $$t t USING (${rows(random.nextInt(ids))}) s ON t.id = s.id ${chosen.mkString(" ")}"
  }

  private def alter() = {
    names += 1
    val (name, i) = (s"c$names", random.nextInt(columns.size))
    random.nextInt(3) match {
      case 0 if columns.size > 2 => s"ALTER TABLE $$t DROP COLUMN ${columns.remove(i)._1}"
      case 1 =>
        val (former, typeName) = columns(i)
        columns(i) = name -> typeName
        s"ALTER TABLE $$t RENAME COLUMN $former TO $name"
      case _ =>
        columns += name -> oneOf(values.keys.toSeq.sorted)
        s"ALTER TABLE $$t ADD COLUMN $name ${columns.last._2}"
    }
  }

  /** Rows with ids from `first` to beyond the greatest so far. */
  private def rows(first: Int) = {
    ids += 1 + random.nextInt(900)
    val others =
      columns.map { case (name, typeName) => s"${value(typeName)} AS $name" }.mkString(", ")
    s"SELECT id, nullif(int(id % 4), 3) AS p, $others FROM range($first, $ids, ${1 + random.nextInt(3)}, 2)"
  }

  private def value(typeName: String) =
    s"IF(id % ${2 + random
        .nextInt(9)} = 0, NULL, ${values(typeName).replace("#", s"${random.nextInt(99)}")})"

  private def condition(of: String) = oneOf(
    Seq(
      s"${of}id % ${2 + random.nextInt(9)} = 1",
      s"${of}id BETWEEN ${random.nextInt(ids) / 2} AND ${ids / 2}",
      s"${of}p = ${random.nextInt(3)} AND ${of}id % 3 > 0",
      s"$of${anyColumn()} IS NULL AND ${of}id % 2 = 0"
    ))

  private def oneOf[T](choices: Seq[T]): T = choices(random.nextInt(choices.size))
}
