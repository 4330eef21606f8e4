package org.apache.spark.sql.accel.translate

import io.substrait.proto.Rel

import org.apache.spark.sql.accel.exec.scan.ScanSource
import org.apache.spark.sql.execution.datasources.FileFormat
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.sources.DataSourceRegister

/** Translates the scan of any [[ScanSource]]. */
private[accel] object Scans {

  def translate(writer: PlanWriter, source: ScanSource): Translated[Rel] = for {
    scan <- source.describe
    read <- Rels.read(scan.schema, scan.options)
    scope = new Scope(writer, scan.columns)
    hints = source.dataFilters.flatMap(scope.expression(_).toOption)
    _ = if (hints.nonEmpty) scope.allOf(hints).foreach(read.setBestEffortFilter)
    rows = Rel.newBuilder().setRead(read).build()
    result <- scan.results
      .map(Operators.project(writer, rows, scan.columns, _))
      .getOrElse(Right(rows))
  } yield result

  /** The reason to leave a scan or a write to Spark if its format is not Spark's own Parquet. */
  def unsupportedFormat(format: FileFormat): String = format match {
    case _: ParquetFileFormat =>
      "the table's data source modifies Spark's Parquet format, which is not supported"
    case named: DataSourceRegister => s"the file format ${named.shortName()} is not supported"
    case _ => "file formats other than Parquet are not supported"
  }
}
