package org.apache.spark.sql.accel.rescue

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.testing.Answers
import org.apache.spark.sql.functions.col

/**
 * Each kind of native subtree can be rescued by Spark's operators, over the same shuffle format.
 */
class RescuePlanSuite extends RescuingSuite {
  private lazy val tables: Unit = {
    facts(2000)
    table("parts", spark.range(0, 300, 1, 1).selectExpr("id as n", "id % 3 as p"), "p")
  }

  /** Compares with Spark when the tasks of these partitions fail, or all of them. */
  private def check(partitions: String, ordered: Boolean)(query: => DataFrame) = {
    val rescues = rescuesWith(s"MEMORY,1,$partitions")(checkAnswer(query, ordered))
    assert(rescues.nonEmpty)
  }

  for (((name, query), i) <- Seq(
      "a sort-merge join under a sort aggregate" -> """select /*+ merge(b) */ a.id, max(b.s)
        from facts a full join (select * from facts where id % 3 = 0) b on a.id = b.id + 5
        group by a.id""",
      "range bounds" -> "select s, id from facts order by s desc, id",
      "a top-k" -> "select id + 1 from facts order by s, id limit 7 offset 2",
      "a limit below the top" -> "select count(id) from (select id from facts limit 1500)",
      "an offset" -> "select id from facts where id < 900 offset 880",
      "a window" -> """select * from (select id, rank() over (partition by k order by id) r
        from facts) where r < 3""",
      "subqueries" -> """select id from facts where id > (select avg(id) from facts)
        and k not in (select n from parts where n < 90)""",
      "partition pruning" -> """select /*+ broadcast(facts) */ n, s from parts join facts on p = k
        where id = 43""",
      "lists in input order" -> "select k, collect_list(id) from facts group by k",
      "a rollup over a generator" -> """select k, e, count(*) from facts
        lateral view explode(array(id % 2, 5)) as e group by rollup(k, e)""",
      "numbered partitions in a union" -> """select rand(1), monotonically_increasing_id(), x from
        (select rand(2) x from facts union all select id from range(0, 50, 1, 3))""",
      "a product of unions" -> """select /*+ shuffle_replicate_nl(a) */ *, spark_partition_id()
        from (select id from facts where id % 500 = 0 union all select n from parts where n < 2) a,
        (select k from facts where id % 700 = 0 union all select n from parts where n < 3) b""",
      "a coalesce" -> "select sum(id + k) from (select /*+ coalesce(1) */ id, k from facts)",
      "rows of Spark's" -> """select /*+ broadcast(v) */ a, count(*) from facts
        join (values (1, 'x'), (2, 'y')) v(k, a) using (k) group by a""",
      "a file's name" -> "select input_file_name(), count(*) from facts group by 1"
    ).zipWithIndex) {
    test(name) {
      tables
      for (adaptive <- Seq(true, false)) {
        withConf("spark.sql.adaptive.enabled" -> adaptive.toString) {
          check(if (adaptive == (i % 2 == 0)) "" else "0", name == "range bounds")(spark.sql(query))
        }
      }
    }
  }

  test("a rescued task partitions its rows by round robin and by range as a native one does") {
    tables
    val rows = spark.table("facts")
    for (placed <- Seq(rows.repartition(5), rows.repartitionByRange(5, col("s"), col("id")))) {
      // A plain collect shows the partitions by its order, and keeps the shuffle native.
      def places = placed.select("*").collect().toSeq
      val native = places
      assert(rescuesWith("PANIC,1")(assert(places == native)).nonEmpty)
    }
  }

  /** Values that bring out each encoding of a frame, with and without nulls. */
  private lazy val varied: Unit = {
    val values = Seq(
      "id % 3 = 0",
      "cast(id % 256 - 128 as byte)",
      "cast(id % 700 - 300 as short)",
      "hash(id)",
      "cast(id * 400000 - 2000000000 as int)",
      "1000000007 * id",
      "xxhash64(id)",
      "shiftright(xxhash64(id), 20)",
      "cast(id / 7 - 9 as float)",
      "-id / 3",
      "date_add(date '2020-01-01', cast(id % 90 as int))",
      "timestamp_seconds(id * 31)",
      "make_ym_interval(0, cast(id as int))",
      "cast(id / 7 as decimal(7, 2))",
      "cast(id - 99 as decimal(38, 20))",
      "cast(-id as decimal(25, 2))",
      "concat('word ', id % 9)",
      "md5(string(id))",
      "concat(id, repeat('héllo ', if(id % 999 = 0, 30000, id % 120)))",
      "unhex(hex(id))",
      "''",
      "array_repeat(nullif(id % 4, 0), cast(id % 5 as int))",
      "map(string(id), array(named_struct('a', id, 'b', if(id % 2 = 0, 'x', null))))",
      "named_struct('a', id, 'b', if(id % 3 = 0, null, named_struct('c', array('y'))))"
    )
    val columns = values.zipWithIndex.flatMap { case (value, i) =>
      Seq(s"$value as c$i", s"if(id % 7 < 2 or id >= 4500, null, $value) as n$i")
    }
    table("varied", spark.range(0, 9000, 1, 2).selectExpr("id" +: columns: _*))
  }

  test("both engines read the frames that either writes") {
    varied
    def shuffled = spark.sql("select *, null as nothing from varied").repartition(2, col("id") < 50)
    def read = shuffled.sortWithinPartitions("id").collect().toSeq
    val expected = onSpark(read)
    def checkRows() = assert(Answers.difference(expected, read, true, false).isEmpty)

    // The sidecar writes, and Spark's sort reads.
    withConf(AccelConf.DisabledOperators.key -> "Sort")(assert(rescuesOf(checkRows()).isEmpty))
    // One task of each stage is rescued, and the other is native.
    assert(rescuesWith("ERROR,1,1")(checkRows()).size == 2)
  }
}
