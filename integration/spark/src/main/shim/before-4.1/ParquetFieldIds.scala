package org.apache.spark.sql.accel.shim

/** How Spark's Parquet reader treats fields that it matches by id, before Spark 4.1. */
private[accel] object ParquetFieldIds {

  /**
   * Whether a field that the file has under another name may be read as its stored type, whatever
   * type is wanted. That is so in all of Spark 3.5, and in the first releases of Spark 4.0.
   */
  def ignoresTypesOfRenamedFields: Boolean = true
}
