package org.apache.spark.sql.accel.boundary

import java.io.ByteArrayInputStream
import java.nio.channels.Channels
import java.nio.file.Files

import scala.collection.compat._
import scala.jdk.CollectionConverters._
import scala.util.Using

import io.accel.proto.{Region, Reply}
import org.apache.arrow.vector.{DurationVector, VectorLoader, VectorSchemaRoot}
import org.apache.arrow.vector.complex.StructVector
import org.apache.arrow.vector.ipc.ReadChannel
import org.apache.arrow.vector.ipc.message.MessageSerializer
import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.accel.boundary.arrow.{ArrowColumn, ArrowRows, BatchBuilder}
import org.apache.spark.sql.accel.exec.python.{ArrowBatches, BatchLimits}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.arrow.ArrowWriter
import org.apache.spark.sql.types._
import org.apache.spark.sql.util.ArrowUtils
import org.apache.spark.sql.vectorized.{ArrowColumnVector, ColumnarBatch, ColumnVector}
import org.apache.spark.unsafe.types.UTF8String

/** Checks the conversions to and from Arrow against Spark's `ArrowWriter` and Arrow's own reader. */
class ArrowSuite extends AnyFunSuite {
  private val schema = StructType(Values.schema.filter(f => BatchBuilder.supports(f.dataType)))
  private val types = schema.map(_.dataType)

  private def randomRows(count: Int, seed: Int) = Values.rows(count, seed).map { row =>
    InternalRow.fromSeq(schema.map(f => row.get(Values.schema.fieldIndex(f.name), f.dataType)))
  }

  /** The batches of a source, as they come out of shared memory. */
  private def shared(source: Source): Iterator[ColumnarBatch] = {
    val file = Files.createTempFile("region", "")
    val region = MappedRegion(Region.newBuilder().setPath(file.toString).setSize(32 << 20).build())
    Files.delete(file)
    val adapter = new Adapter(source)
    val replies = Iterator.continually(Reply.newBuilder()).tapEach(adapter.fill(region, _))
    replies.takeWhile(_.getBatchesCount > 0).flatMap {
      _.getBatchesList.asScala.map(RegionVector.batch(region, _, source.types))
    }
  }

  private def frozen(batch: ColumnarBatch, of: Seq[DataType]) =
    Values.frozen(batch.rowIterator.asScala, of)

  private def withVectors[T](schema: StructType, rows: Seq[InternalRow])(
      use: VectorSchemaRoot => T): T = {
    val writer = ArrowWriter.create(schema, "UTC")
    // Spark 3.5 does not grow a vector of day-time intervals.
    for (v <- writer.root.getFieldVectors.asScala if v.isInstanceOf[DurationVector]) {
      while (v.getValueCapacity < rows.size) v.reAlloc()
    }
    rows.foreach(writer.write)
    writer.finish()
    Using.resource(writer.root)(use)
  }

  /** The rows of each Arrow batch that Accel makes of `rows`, as Arrow's library reads them. */
  private def encoded(schema: StructType, rows: Seq[InternalRow], limits: BatchLimits) = {
    val types = schema.map(_.dataType)
    val builder = new BatchBuilder(types.indices.zip(types))
    val batches = new ArrowBatches(shared(Source.Rows(types, rows.iterator)), builder, limits)
    withVectors(schema, Nil) { root =>
      Iterator
        .continually(batches)
        .takeWhile(_.hasNext)
        .map { _ =>
          val message = batches.next(_.message(Array.emptyByteArray, Array.emptyByteArray))
          val in = new ReadChannel(Channels.newChannel(new ByteArrayInputStream(message)))
          Using.resource(MessageSerializer.deserializeRecordBatch(in, ArrowUtils.rootAllocator)) {
            new VectorLoader(root).load(_)
          }
          val columns = root.getFieldVectors.asScala.map(new ArrowColumnVector(_))
          frozen(new ColumnarBatch(columns.toArray[ColumnVector], root.getRowCount), types)
        }
        .toList
    }
  }

  private def decoded(root: VectorSchemaRoot, types: Seq[DataType], skipped: Int = 0) = {
    val columns = root.getFieldVectors.asScala.toSeq.lazyZip(types).map(ArrowColumn.of)
    shared(Source.Parcels(types, ArrowRows.all(columns, root.getRowCount).drop(skipped).pieces))
  }

  for (size <- Seq(1, 13, 3000)) {
    test(s"every type is written in Arrow batches of $size rows") {
      val rows = randomRows((size * 20).min(5000), seed = size)
      val expected = Values.frozen(rows.iterator, types).grouped(size).toList
      assert(encoded(schema, rows, BatchLimits.of(size)) == expected)
    }
  }

  test("a batch ends with the row that takes it to the limit of bytes, as Arrow counts them") {
    val schema = StructType.fromDDL("a boolean, h decimal(18, 2), j string, r array<array<string>>")
    val rows = Values.rows(300, seed = 1).map { row =>
      InternalRow.fromSeq(schema.map(f => row.get(Values.schema.fieldIndex(f.name), f.dataType)))
    }
    def size(rows: Seq[InternalRow]) = withVectors(schema, rows) {
      _.getFieldVectors.asScala.map(_.getBufferSizeFor(rows.size)).sum
    }
    val batches = encoded(schema, rows, BatchLimits.of(0, bytes = 1000))
    assert(batches.map(_.size).sum == 300)
    for (batch <- batches.init) assert(size(batch.init) < 1000 && size(batch) >= 1000)
  }

  test("a buffer that is too large for the heap is written too") {
    val rows = Seq.tabulate(20)(i => InternalRow(UTF8String.fromString(s"${i % 10}" * (1 << 20))))
    val batches = encoded(StructType.fromDDL("s string"), rows, BatchLimits.Unlimited)
    assert(batches.flatten.sameElements(Values.frozen(rows.iterator, Seq(StringType))))
  }

  test("every type is read from Arrow, from any row on") {
    val rows = randomRows(5000, seed = 2)
    for (skipped <- Seq(0, 11, 4999)) withVectors(schema, rows) { root =>
      val actual = decoded(root, types, skipped).flatMap(frozen(_, types)).toList
      assert(actual == Values.frozen(rows.iterator.drop(skipped), types))
    }
  }

  test("the fields of a null struct become null") {
    val schema = StructType.fromDDL("s struct<t: struct<x: int>>")
    withVectors(schema, Seq.fill(2)(InternalRow(InternalRow(InternalRow(1))))) { root =>
      root.getVector(0).asInstanceOf[StructVector].setNull(1)
      val x = decoded(root, Seq(schema.head.dataType)).next().column(0).getChild(0).getChild(0)
      assert(!x.isNullAt(0) && x.isNullAt(1))
    }
  }
}
