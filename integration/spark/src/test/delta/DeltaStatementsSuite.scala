package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.table.{RandomStatements, WriteFaults}
import org.apache.spark.sql.delta.DeltaColumnMapping

class DeltaStatementsSuite extends DeltaSuite with RandomStatements with WriteFaults {
  override protected def create(
      columns: String,
      partitioned: Boolean,
      mergesOnRead: Boolean): String =
    s"""CREATE TABLE $$t ($columns) USING delta ${if (partitioned) "PARTITIONED BY (p)" else ""}
      TBLPROPERTIES ($ChangeFeed, 'delta.columnMapping.mode' = 'name',
      'delta.enableDeletionVectors' = '$mergesOnRead')"""

  override protected def compaction: String = "OPTIMIZE $t"

  override protected def changesOf(table: String, version: Int): String =
    s"SELECT * FROM table_changes('$table', $version)"

  override protected def version(table: String): Int = snapshot(table).version.toInt

  override protected def fileColumn: String = "_metadata.file_path"

  override protected def recorded(table: String, column: String): Unit = {
    val now = snapshot(table)
    val stored = DeltaColumnMapping.getPhysicalName(now.schema(column))
    val values = Seq("nullCount" -> "nulls", "minValues" -> "lower", "maxValues" -> "upper").map {
      case (kind, name) => s"stats.$kind.`$stored` AS $name"
    }
    val files = now.withStats.selectExpr(Seq("path", "stats.numRecords AS rows") ++ values: _*)
    spark.createDataFrame(files.collectAsList(), files.schema).createOrReplaceTempView("recorded")
  }
}
