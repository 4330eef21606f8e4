package org.apache.spark.sql.accel.translate

import io.accel.proto.{CacheRead, CacheWrite}
import io.substrait.proto.Rel

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.exec.cache.CacheReader
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.types._

/** Translates the encoding and decoding of cached batches, which `plan.proto` describes. */
private[accel] object Caches {

  /** The scan of a cached table, for planning. */
  def scan(scan: InMemoryTableScanExec): Translated[Rel] = for {
    _ <- CacheReader.whyNot(scan).toLeft(())
    input <- Rels.hostInput(DataTypeUtils.fromAttributes(encoded(scan.output)))
    rel <- read(input, scan.output)
  } yield rel

  def read(input: Rel, columns: Seq[Attribute]): Translated[Rel] =
    Types.struct(columns.map(_.dataType)).map { schema =>
      Rels.extension(input, CacheRead.newBuilder().setSchema(schema).build())
    }

  def write(input: Rel, sparkRows: Int): Translated[Rel] =
    Right(Rels.extension(input, CacheWrite.newBuilder().setBatchRows(sparkRows).build()))

  /** The input of a `CacheRead` of these columns. */
  def encoded(columns: Seq[Attribute]): Seq[Attribute] = perBatch(columns.map(_ => BinaryType))

  /** The output of a `CacheWrite` of these columns. */
  def written(columns: Seq[Attribute]): Seq[Attribute] =
    perBatch(columns.flatMap(c => Seq(BinaryType, c.dataType, c.dataType, IntegerType, LongType)))

  private def perBatch(types: Seq[DataType]): Seq[Attribute] =
    (IntegerType +: types).map(AttributeReference("cached", _)())
}
