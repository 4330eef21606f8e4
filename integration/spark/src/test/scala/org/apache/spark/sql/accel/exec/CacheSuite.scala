package org.apache.spark.sql.accel.exec

import org.apache.spark.SparkConf
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.cache.AccelCacheSerializer
import org.apache.spark.sql.accel.rescue.RescuingSuite
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan, SparkVersion}
import org.apache.spark.sql.execution.columnar.{InMemoryRelation, InMemoryTableScanExec}
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_CACHE_SERIALIZER
import org.apache.spark.storage.StorageLevel

/** The expected rows come from plain Spark, and from a table that is not cached. */
class CacheSuite extends RescuingSuite {
  private val Flat = Seq(
    "id",
    "if(id % 7 = 0, null, id % 2 = 0) AS b",
    "cast(id % 100 AS tinyint) AS t",
    "if(id < 5000, null, cast(id AS int)) AS i",
    "element_at(array(double('NaN'), -0.0d, id / 3, null), int(id % 4) + 1) AS d",
    "cast(id / 7 AS decimal(12, 2)) AS small",
    "cast(id AS decimal(38, 0)) * 10000000000000000000000 AS wide",
    "if(id % 5 = 0, null, concat('é', lpad(id, 20, '0'))) AS s",
    "cast(string(id % 3) AS binary) AS bytes",
    "date_add(date'2020-01-01', int(id div 100)) AS day",
    "timestamp_seconds(id) AS at",
    "make_dt_interval(0, 0, 0, id) AS gap"
  )
  private val Nested = Seq(
    "null AS nothing",
    "if(id % 3 = 0, null, array(string(id), null)) AS list",
    "map(id, named_struct('x', id % 2)) AS entries",
    "if(id % 4 = 0, null, named_struct('a', id, 'b', array(id))) AS struct"
  ) ++ Seq("parse_json(if(id % 5 = 0, null, string(id))) AS v").filter(_ =>
    SparkVersion.since("4.0"))

  private def numbers(columns: Seq[String]) = spark.range(0, 24000, 1, 2).selectExpr(columns: _*)

  private def withCache[T](rows: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK)(
      body: DataFrame => T): T =
    try body(rows.persist(level))
    finally rows.unpersist(blocking = true)

  private def assertSame(expected: Seq[Row], query: DataFrame): ExecutedPlan = {
    val actual = query.collect().toSeq
    Answers.difference(expected, actual, ordered = true, approximate = false).foreach(fail(_))
    new ExecutedPlan(query.queryExecution.executedPlan)
  }

  /** Checks each query on the cached `rows` with Accel on and off. Returns the plans with it on. */
  private def check(rows: => DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK)(
      queries: (DataFrame => DataFrame)*): Seq[ExecutedPlan] = {
    val expected = queries.map(query => onSpark(query(rows).collect().toSeq))
    withCache(rows, level) { cached =>
      for ((query, answer) <- queries.zip(expected)) yield {
        val plan = assertSame(answer, query(cached))
        val plain = onSpark(assertSame(answer, query(cached)))
        assert(plain.all[InMemoryTableScanExec].nonEmpty && plain.all[AccelExec].isEmpty)
        plan
      }
    }
  }

  private def assertDecodedNatively(plan: ExecutedPlan): Unit = {
    plan.assertNative()
    assert(plan.all[AccelCacheScanExec].nonEmpty)
  }

  private def withAccel[T](body: => T): T = withConf(AccelConf.Enabled.key -> "true")(body)

  private def withoutRescues(body: => Unit): Unit = withConf(AccelConf.Rescue.key -> "false")(body)

  private def storedBytes = spark.sparkContext.getRDDStorageInfo.map(_.memSize).sum

  for (adaptive <- Seq(true, false)) {
    test(s"every type reads back on either engine, with adaptive execution $adaptive") {
      withConf("spark.sql.adaptive.enabled" -> adaptive.toString)(withoutRescues {
        check(numbers(Flat ++ Nested))(
          _.select("*"),
          _.select("struct.b", "s", "id"),
          _.groupBy().count(),
          _.groupBy("t").max("i").orderBy("t")
        ).foreach(assertDecodedNatively)
      })
    }
  }

  for (level <- Seq("MEMORY_ONLY", "MEMORY_ONLY_SER", "DISK_ONLY", "MEMORY_AND_DISK_SER_2")) {
    test(s"a table is read natively from the level $level")(withoutRescues {
      def rows = spark.range(0, 50, 1, 2).selectExpr(Flat: _*)
      check(rows, StorageLevel.fromString(level))(_.select("*")).foreach(assertDecodedNatively)
    })
  }

  test("Spark's rows, a shuffle, no rows and only numbers can be cached")(withoutRescues {
    val all = (_: DataFrame).select("*")
    val rdd = spark.sparkContext.parallelize((1 to 5000).map(i => (i, s"row $i")), 2)
    check(spark.createDataFrame(rdd))(all).foreach(assertDecodedNatively)
    check(numbers(Seq("id")).repartition(3, col("id")))(_.orderBy("id"))
      .foreach(assertDecodedNatively)
    check(numbers(Flat).where("id % 2 = 5"))(all).foreach(assertDecodedNatively)
    check(numbers(Seq("id", "id / 2")))(all).foreach(assertDecodedNatively)
    check(spark.range(9).selectExpr((1 to 120).map(i => s"id + $i"): _*))(all)
      .foreach(assertDecodedNatively)
  })

  private val Selective = Seq(
    "id = 12345",
    "i IS NULL AND id > 100",
    "i < 5001",
    "small >= 3400",
    "wide < 20000000000000000000000",
    "s LIKE 'é0000000000000002399%'",
    "day IN (date'2020-01-02', date'2020-01-03')",
    "at <= timestamp_seconds(3)"
  )

  private def assertSkips(plans: Seq[ExecutedPlan]): Unit = for (plan <- plans) {
    assertDecodedNatively(plan)
    assert(plan.all[AccelCacheScanExec].head.metrics("numOutputRows").value <= 2 * 4096, plan)
  }

  test("statistics skip batches, and only those without a match")(withoutRescues {
    assertSkips(check(numbers(Flat))(Selective.map(c => (_: DataFrame).where(c).select("id")): _*))
    val others = Seq("d > 1e9", "d = 0", "b", "NOT b", "s IS NOT NULL AND id < 3")
    check(numbers(Flat))(others.map(c => (_: DataFrame).where(c).select("id")): _*)
  })

  test("the size for planning is Spark's, and the stored size is smaller") {
    def sizes() = withCache(numbers(Flat)) { cached =>
      cached.count()
      val relation = cached.select("*").queryExecution.optimizedPlan.collectFirst {
        case relation: InMemoryRelation => relation
      }
      (relation.get.computeStats().sizeInBytes, storedBytes)
    }
    val ((planned, stored), (plannedBySpark, storedBySpark)) = (sizes(), onSpark(sizes()))
    assert(planned == plannedBySpark)
    assert(stored < storedBySpark / 2)
  }

  test(
    "a table that Spark cached, or that has a type that the engine lacks, is in Spark's format") {
    val expected = onSpark(numbers(Flat).collect().toSeq)
    onSpark(withCache(numbers(Flat)) { cached =>
      val query = cached.select("*")
      cached.count()
      assert(withAccel(assertSame(expected, query)).reasons.mkString.contains("Accel was off"))
    })
    val plans = check(numbers(Seq("id", "make_interval(0, int(id))")))(_.select("id"))
    assert(plans.head.reasons.mkString.contains("Spark's own format, since the type INTERVAL"))
  }

  test("a native scan reads a table that turns out to be in Spark's format")(withoutRescues {
    withConf("spark.sql.adaptive.enabled" -> "false") {
      val expected = onSpark(numbers(Flat).collect().toSeq)
      onSpark(withCache(numbers(Flat)) { cached =>
        val query = cached.select("*")
        withAccel(query.queryExecution.executedPlan)
        cached.count()
        assertDecodedNatively(withAccel(assertSame(expected, query)))
      })
    }
  })

  test("a rescued task writes batches that the engine reads, and reads those that it wrote") {
    val expected = onSpark(numbers(Flat ++ Nested).collect().toSeq)
    val rescues = rescuesWith("PANIC,6,1")(withCache(numbers(Flat ++ Nested)) { cached =>
      assertSame(expected, cached.select("*"))
      withConf(AccelConf.InjectedFault.key -> "")(withoutRescues {
        assertDecodedNatively(assertSame(expected, cached.select("*")))
        assertSkips(Selective.map { condition =>
          val query = cached.where(condition)
          assert(query.collect().nonEmpty)
          new ExecutedPlan(query.queryExecution.executedPlan)
        })
      })
    })
    assert(rescues.map(_.split("[ ,]")(2)) == Seq("AccelProject", "AccelCacheScan"))
  }

  test("a serializer that the user chose is left alone") {
    val conf = new SparkConf().set(SPARK_CACHE_SERIALIZER.key, "theirs")
    AccelCacheSerializer.install(conf)
    assert(conf.get(SPARK_CACHE_SERIALIZER) == "theirs")
  }
}
