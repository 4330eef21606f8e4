package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.table.TableSuite
import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.delta.{DeltaLog, Snapshot}

/** The base of the suites that test Delta tables. */
trait DeltaSuite extends TableSuite {
  override protected def applicationSettings: Map[String, String] = Map(
    "spark.sql.extensions" -> "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog" -> "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions" -> "1"
  )

  override protected def provider: String = "delta"
  override protected def namespace: String = "default"

  protected val Vectors = "'delta.enableDeletionVectors' = 'true'"
  protected val ChangeFeed = "'delta.enableChangeDataFeed' = 'true'"

  protected def snapshot(table: String): Snapshot =
    DeltaLog.forTable(spark, TableIdentifier(table.stripPrefix("default."))).update()

  override protected def history(table: String): Seq[Any] =
    snapshot(table).deltaLog.history.getHistory(None).map { commit =>
      val counts = commit.operationMetrics.toSeq.flatten.filter(_._1.matches("num.*Rows.*"))
      commit.operation -> counts.sorted
    }

  override protected def statistics(table: String): Seq[String] =
    snapshot(table).allFiles
      .collect()
      .toSeq
      .map(file => s"${file.partitionValues} ${file.stats}")
      .sorted
}
