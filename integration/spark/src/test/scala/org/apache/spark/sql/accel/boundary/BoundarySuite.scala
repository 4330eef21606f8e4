package org.apache.spark.sql.accel.boundary

import java.nio.file.Files

import scala.jdk.CollectionConverters._

import io.accel.proto.{Region, Reply}
import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.SparkException
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

class BoundarySuite extends AnyFunSuite {
  private def newRegion(size: Long): MappedRegion = {
    val file = Files.createTempFile("region", "")
    try MappedRegion(Region.newBuilder().setPath(file.toString).setSize(size).build())
    finally Files.delete(file)
  }

  private def fill(adapter: Adapter, region: MappedRegion): Reply = {
    val reply = Reply.newBuilder()
    adapter.fill(region, reply)
    reply.build()
  }

  private def batchesOf(reply: Reply, region: MappedRegion, types: Seq[DataType]) =
    reply.getBatchesList.asScala.iterator.map(RegionVector.batch(region, _, types))

  /** Reads a source through shared memory as the sidecar would, and grows the region on request. */
  private def cross(source: Source, regionBytes: Int): Source.Batches = {
    val adapter = new Adapter(source)
    var region = newRegion(regionBytes)
    val replies = Iterator.continually(fill(adapter, region)).takeWhile(_.getSerializedSize > 0)
    val batches = replies.flatMap { reply =>
      assert(reply.getBatchesList.asScala.forall(_.getRows <= 4096))
      if (reply.getNeedBytes > 0) region = newRegion(reply.getNeedBytes)
      batchesOf(reply, region, source.types)
    }
    Source.Batches(source.types, batches)
  }

  private def frozen(source: Source.Batches): List[UnsafeRow] =
    Values.frozen(source.iterator.flatMap(_.rowIterator.asScala), source.types)

  private def strings(values: String*) =
    Source.Rows(Seq(StringType), values.iterator.map(v => InternalRow(UTF8String.fromString(v))))

  for (regionBytes <- Seq(16, 20000, 4 << 20)) {
    test(s"rows and batches of every type cross a region of $regionBytes bytes") {
      val rows = Values.rows(if (regionBytes > 16) 5000 else 100, seed = regionBytes)
      val expected = Values.frozen(rows.iterator)
      def from(rows: Seq[InternalRow]) =
        cross(Source.Rows(Values.types, rows.iterator), regionBytes)
      assert(frozen(from(rows)) == expected)
      assert(frozen(cross(from(expected), regionBytes)) == expected)
    }
  }

  test("rows without columns are counted") {
    val source = Source.Rows(Nil, Iterator.fill(100000)(InternalRow.empty))
    assert(cross(source, 16).iterator.map(_.numRows).sum == 100000)
  }

  test("columns have the layout that sidecar.proto defines") {
    val region = newRegion(1024)
    val rows = Iterator(
      InternalRow(UTF8String.fromString("ab"), Decimal(-2L, 20, 0)),
      InternalRow(null, Decimal(1L, 20, 0)))
    val source = Source.Rows(Seq(StringType, DecimalType(20, 0)), rows)
    val batch = fill(new Adapter(source), region).getBatches(0)
    val (text, decimal) = (batch.getColumns(0), batch.getColumns(1))
    assert(region.read(text.getNulls, 2).toSeq == Seq(0, 1))
    assert(region.read(text.getValues, 12).toSeq == Seq(0, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0))
    assert(region.read(text.getBytes, 2).toSeq == Seq('a', 'b'))
    assert(!decimal.hasNulls)
    assert(
      region.read(decimal.getValues, 32).toSeq == (-2 +: Seq.fill(15)(-1)) ++ (1 +: Seq.fill(15)(
        0)))
    assert(Seq(text.getNulls, text.getValues, text.getBytes, decimal.getValues).forall(_ % 16 == 0))
  }

  test("an error of the source waits until the rows before it have been taken") {
    val rows = Iterator.tabulate(5)(i => if (i < 3) InternalRow(i) else sys.error("row 3"))
    val (adapter, region) = (new Adapter(Source.Rows(Seq(IntegerType), rows)), newRegion(1024))
    assert(fill(adapter, region).getBatches(0).getRows == 3)
    assert(intercept[RuntimeException](fill(adapter, region)).getMessage == "row 3")
  }

  test("offsets that leave the region are errors, not crashes") {
    val region = newRegion(1024)
    val batch = fill(new Adapter(strings("a", "b")), region).getBatches(0)
    val column = batch.getColumns(0)
    for (bad <- Seq(
        column.toBuilder.setValues(1020),
        column.toBuilder.setBytes(-1),
        column.toBuilder.setNulls(1023))) {
      intercept[SparkException](new RegionVector(region, bad.build(), StringType, 2))
    }
    region.write(column.getValues + 4, Array[Byte](0, 0, 0, 1), 4)
    intercept[SparkException](new RegionVector(region, column, StringType, 2).getUTF8String(0))
  }

  test("a host expression is not evaluated again if its results need a larger region") {
    val (from, small) = (newRegion(1024), newRegion(64))
    val arguments = fill(new Adapter(strings("x", null, "y")), from).getBatches(0)
    val repeated = StringRepeat(BoundReference(0, StringType, nullable = true), Literal(50))
    val numbered = Concat(Seq(Cast(MonotonicallyIncreasingID(), StringType), repeated))
    val site = new HostExpression(numbered, partition = 0)
    val (first, second) = (Reply.newBuilder(), Reply.newBuilder())
    site.call(from, arguments, small, first)
    assert(first.getBatchesCount == 0)
    val large = newRegion(first.getNeedBytes)
    site.call(from, arguments, large, second)
    val results = batchesOf(second.build(), large, Seq(StringType)).next().column(0)
    assert(results.getUTF8String(0).toString == "0" + "x" * 50)
    assert(results.isNullAt(1))
    assert(results.getUTF8String(2).toString == "2" + "y" * 50)
  }

  test("a host expression stops early when its results are large, and skips the other rows") {
    val (from, to) = (newRegion(1024), newRegion(4 << 20))
    val arguments = fill(new Adapter(strings(Seq.fill(20)("x"): _*)), from).getBatches(0)
    val repeated = StringRepeat(BoundReference(0, StringType, nullable = true), Literal(400000))
    val site =
      new HostExpression(Concat(Seq(Cast(MonotonicallyIncreasingID(), StringType), repeated)), 0)
    for (first <- Seq("0", "3")) {
      val reply = Reply.newBuilder()
      site.call(from, arguments, to, reply)
      val results = batchesOf(reply.build(), to, Seq(StringType)).next()
      assert(results.numRows == 3)
      assert(results.column(0).getUTF8String(0).toString == first + "x" * 400000)
    }
  }
}
