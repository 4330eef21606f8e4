package org.apache.spark.sql.accel.table.iceberg

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.accel.table.{RandomStatements, WriteFaults}

class IcebergStatementsSuite extends IcebergSuite with RandomStatements with WriteFaults {
  override protected def create(
      columns: String,
      partitioned: Boolean,
      mergesOnRead: Boolean): String =
    s"""CREATE TABLE $$t ($columns) USING iceberg ${if (partitioned) "PARTITIONED BY (p)" else ""}
      ${properties(
        if (partitioned) 2 else 3,
        if (mergesOnRead) "merge-on-read" else "copy-on-write")}"""

  override protected def compaction: String =
    "CALL ice.system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))"

  /** Iceberg's change log does not take delete files, so this compares the last two snapshots. */
  override protected def changesOf(table: String, version: Int): String = {
    val now = load(table).currentSnapshot
    s"SELECT id FROM $table" + Option(now.parentId).fold("")(id =>
      s" EXCEPT ALL SELECT id FROM $table VERSION AS OF $id")
  }

  override protected def version(table: String): Int = load(table).snapshots.asScala.size

  override protected def fileColumn: String = "_file"

  override protected def recorded(table: String, column: String): Unit = {
    val of = s"readable_metrics.$column"
    sql(s"""SELECT file_path AS path, record_count AS rows, $of.null_value_count AS nulls,
      $of.lower_bound AS lower, $of.upper_bound AS upper FROM $table.data_files""")
      .createOrReplaceTempView("recorded")
  }
}
