package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.{IndexBuild, ParquetScan}
import io.substrait.proto.Rel

import org.apache.spark.sql.accel.exec.scan.{ScanDescription, ScanSource}
import org.apache.spark.sql.catalyst.expressions.Expression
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

  /** The relation that makes a file's entry in a search index of these expressions. */
  def indexBuild(
      writer: PlanWriter,
      scan: ScanDescription,
      indexed: Seq[Expression]): Translated[Rel] = for {
    columns <- new Scope(writer, scan.columns).expressions(indexed)
    build = IndexBuild.newBuilder().setScan(scan.options.asInstanceOf[ParquetScan])
    rel <- Rels.leaf(scan.schema, build.addAllColumns(columns.asJava).build())
  } yield rel

  /** The reason to leave a scan or a write to Spark if its format is not Spark's own Parquet. */
  def unsupportedFormat(format: FileFormat): String = format match {
    case _: ParquetFileFormat =>
      "the table's data source modifies Spark's Parquet format, which is not supported"
    case named: DataSourceRegister => s"the file format ${named.shortName()} is not supported"
    case _ => "file formats other than Parquet are not supported"
  }
}
