package org.apache.spark.sql.accel.sql

import java.io.File
import java.nio.file.Files

import scala.collection.compat._

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.testing.Answers

/** The TPC-H queries over the tables in the folder that `ACCEL_TEST_TPCH` names. */
object Tpch {
  val Numbers: Range = 1 to 22

  private val data = sys.env.get("ACCEL_TEST_TPCH").map(new File(_))
  private val queries = new File("../../../shared/corpora/tpch")

  /** Why the queries cannot run, if they cannot. */
  def missing: Option[String] =
    if (!data.exists(_.isDirectory)) Some("ACCEL_TEST_TPCH names no folder of TPC-H tables")
    else Option.unless(queries.isDirectory)(s"there are no TPC-H queries in $queries")

  def register(spark: SparkSession): Unit =
    for (table <- data.get.listFiles() if table.isDirectory) {
      spark.read.parquet(table.getPath).createOrReplaceTempView(table.getName)
    }

  /** Checks that a query gives Spark's answer with nothing left to Spark. */
  def check(spark: SparkSession, number: Int): Unit = {
    val sql = Files.readString(new File(queries, s"q$number.sql").toPath)
    Answers.compare(spark, ordered = !Tied(number))(spark.sql(sql)).assertNative()
  }

  /** The queries whose ORDER BY has ties, so that the order of their rows is not compared. */
  private val Tied = Set(11)

  /** Checks every query, in an application that `spark-submit` has set up. */
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    try {
      register(spark)
      Numbers.foreach(check(spark, _))
    } finally spark.stop()
  }
}
