package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat

/**
 * Spark's Parquet format with three more metadata columns, which hold the results of
 * `input_file_name()`, `input_file_block_start()` and `input_file_block_length()`. The planner
 * replaces calls of those functions with these columns, so that a native scan can supply them.
 */
private[accel] final class InputFileFormat extends ParquetFileFormat {
  override def fileConstantMetadataExtractors: Map[String, PartitionedFile => Any] =
    super.fileConstantMetadataExtractors ++
      InputFileFormat.Calls.map { case (call, value) => call.prettyName -> value }
}

private[accel] object InputFileFormat {

  /** Each of the three functions, with the value that it has for the rows of a file split. */
  val Calls: Seq[(Expression, PartitionedFile => Any)] = Seq(
    (InputFileName(), _.urlEncodedPath),
    (InputFileBlockStart(), _.start),
    (InputFileBlockLength(), _.length))
}
