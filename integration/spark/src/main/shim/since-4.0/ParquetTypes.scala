package org.apache.spark.sql.accel.shim

/** How Spark's Parquet reader turns stored types into the wanted ones, since Spark 4.0. */
private[accel] object ParquetTypes {

  /** Whether a column may be read as a wider type, such as an INT as a BIGINT. */
  def widens: Boolean = true

  /** Whether a column's TIMESTAMP annotation alone may decide how it is converted. */
  def convertsByAnnotation: Boolean = false
}
