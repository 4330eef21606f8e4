package org.apache.spark.sql.accel.shim

/** How Spark's Parquet reader treats fields that it matches by id, since Spark 4.1. */
private[accel] object ParquetFieldIds {

  /** Whether a field that the file has under another name may be read as its stored type. */
  def ignoresTypesOfRenamedFields: Boolean = false
}
