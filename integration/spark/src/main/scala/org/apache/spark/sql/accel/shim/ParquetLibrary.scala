package org.apache.spark.sql.accel.shim

import org.apache.parquet.format.LogicalType
import org.apache.parquet.hadoop.ParquetOutputFormat

/** Finds out what the running parquet-mr can do, since a vendor may ship Spark with any release. */
private[accel] object ParquetLibrary {

  /** The highest field id that it knows in Parquet's Thrift union of logical types. */
  lazy val lastLogicalType: Int = LogicalType._Fields.values.map(_.getThriftFieldId.toInt).max

  /** Whether it has the option parquet.block.row.count.limit, which came with release 1.16. */
  lazy val limitsRowsOfGroups: Boolean =
    classOf[ParquetOutputFormat[_]].getFields.exists(_.getName == "BLOCK_ROW_COUNT_LIMIT")
}
