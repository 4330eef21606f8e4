package org.apache.spark.sql.accel.table.iceberg

import scala.jdk.CollectionConverters._

import org.apache.iceberg.Table
import org.apache.iceberg.spark.Spark3Util

import org.apache.spark.sql.accel.table.TableSuite
import org.apache.spark.util.Utils

/** The base of the suites that test Iceberg tables. */
trait IcebergSuite extends TableSuite {
  override protected def applicationSettings: Map[String, String] = IcebergSuite.Settings

  override protected def provider: String = "iceberg"
  override protected def namespace: String = "ice.db"

  protected def properties(version: Int, mode: String): String =
    (s"'format-version' = '$version'" +: Seq("merge", "update", "delete").map(s =>
      s"'write.$s.mode' = '$mode'"))
      .mkString("TBLPROPERTIES (", ", ", ")")

  protected def load(table: String): Table = Spark3Util.loadIcebergTable(spark, table)

  override protected def history(table: String): Seq[Any] =
    load(table).snapshots.asScala.toSeq.map { commit =>
      val counts =
        commit.summary.asScala.toSeq.filter(_._1.matches("total-.*(records|deletes)|spark.merge.*"))
      commit.operation -> counts.sorted
    }

  override protected def statistics(table: String): Seq[String] = {
    val maps =
      Seq("value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds")
    val sorted = maps.map(name => s"array_sort(map_entries($name))")
    val partition = if (load(table).spec.isPartitioned) Seq("partition") else Nil
    val columns = Seq(
      "record_count",
      "sort_order_id",
      "size(split_offsets)",
      "size(column_sizes)") ++ partition ++ sorted
    sql(s"SELECT to_json(struct(${columns.mkString(", ")})) FROM $table.data_files")
      .collect()
      .toSeq
      .map(_.getString(0))
      .sorted
  }
}

private object IcebergSuite {
  private def catalog(name: String) = Map(
    s"spark.sql.catalog.$name" -> "org.apache.iceberg.spark.SparkCatalog",
    s"spark.sql.catalog.$name.type" -> "hadoop",
    s"spark.sql.catalog.$name.cache-enabled" -> "false",
    s"spark.sql.catalog.$name.warehouse" -> Utils.createTempDir().getPath
  )

  val Settings: Map[String, String] = catalog("ice") ++ catalog("opaque") ++ Map(
    "spark.sql.extensions" -> "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.opaque.io-impl" -> classOf[OpaqueFileIO].getName
  )
}
