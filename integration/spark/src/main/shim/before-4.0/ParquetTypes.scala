package org.apache.spark.sql.accel.shim

/** How the Parquet reader of Spark 3.5 turns stored types into the wanted ones. */
private[accel] object ParquetTypes {

  /** Whether a column may be read as a wider type, such as an INT as a BIGINT. */
  def widens: Boolean = false

  /**
   * Whether a column's TIMESTAMP annotation alone may decide how it is converted. Spark 3.5.0 thus
   * rebases a TIMESTAMP_NTZ too, though later patch releases do not.
   */
  def convertsByAnnotation: Boolean = true
}
