package org.apache.spark.sql.accel.exec.metrics

import org.apache.spark.sql.accel.exec.metrics.NativeMetrics.Definition

/** The metrics of a native scan: how much it read, and how much each kind of pruning skipped. */
private[exec] object ScanMetrics {
  val ScannedRows: Definition = definition("scanned_rows", "rows scanned")

  private val Causes = Seq(
    "statistics" -> "statistics",
    "join_filters" -> "join and top-k filters",
    "bloom_filters" -> "Bloom filters",
    "dictionaries" -> "dictionaries",
    "page_index" -> "page indexes",
    "search_index" -> "the search index"
  )

  val All: Seq[Definition] = Seq(
    ScannedRows,
    definition("deleted_rows", "rows removed by deletes"),
    definition("row_groups_read", "row groups read"),
    definition("host_splits", "splits read by Spark"),
    definition("host_records", "records parsed by Spark"),
    definition("pages_skipped_by_page_index", "pages skipped by page indexes"),
    definition("pages_skipped_by_search_index", "pages skipped by the search index"),
    definition("index_bytes_read", "bytes read from the search index"),
    definition("splits_not_indexed", "splits that the search index lacks"),
    definition("pages_skipped_by_row_filters", "pages skipped by row filters"),
    definition("rows_removed_by_join_filters", "rows removed by join and top-k filters")
  ) ++ (for (unit <- Seq("files", "row_groups", "rows"); (cause, words) <- Causes)
    yield definition(s"${unit}_skipped_by_$cause", s"${unit.replace('_', ' ')} skipped by $words"))

  /** The metric's key is the sidecar's name in camel case: `scanned_rows` becomes `scannedRows`. */
  private def definition(name: String, label: String): Definition = {
    val words = name.split('_')
    Definition(words.head + words.tail.map(_.capitalize).mkString, name, label)
  }
}
