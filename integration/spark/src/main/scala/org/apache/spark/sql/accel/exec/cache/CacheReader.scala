package org.apache.spark.sql.accel.exec.cache

import java.io.ByteArrayInputStream

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.frame.FrameReader
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.{DefaultCachedBatch, InMemoryTableScanExec}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Reads the `selected` columns of cached batches that hold `all` columns as frames. */
private final class CacheReader(all: Seq[Attribute], selected: Seq[Attribute])
    extends Serializable {
  private val positions = selected.map(column => all.indexWhere(_.exprId == column.exprId)).toArray
  private val types = selected.map(_.dataType).toArray

  /** The batch as an input row of the engine's `CacheRead`. */
  def encoded(batch: CachedBatch): InternalRow =
    InternalRow.fromSeq(batch.numRows +: frames(batch).toSeq)

  /** The batch, decoded in this JVM. */
  def decode(batch: CachedBatch): ColumnarBatch = {
    val columns = frames(batch).zip(types).map { case (frame, dataType) =>
      FrameReader.read(new ByteArrayInputStream(frame), Seq(dataType)).get.column(0)
    }
    new ColumnarBatch(columns, batch.numRows)
  }

  private def frames(batch: CachedBatch): Array[Array[Byte]] =
    positions.map(batch.asInstanceOf[DefaultCachedBatch].buffers)
}

private[accel] object CacheReader {

  /** Why the engine cannot decode the table of `scan`, as far as is known before it is filled. */
  def whyNot(scan: InMemoryTableScanExec): Option[String] = {
    val table = scan.relation.cacheBuilder
    if (!table.serializer.isInstanceOf[AccelCacheSerializer]) {
      Some(s"the table was cached by ${table.serializer.getClass.getName}, and not by Accel")
    } else {
      CacheWriter.whyNot(scan.relation.output).map(why => s"$InSparksFormat, since $why").orElse {
        Some(s"$InSparksFormat, since Accel was off when it was cached").filter { _ =>
          table.isCachedColumnBuffersLoaded && !FormatRDD.hasFrames(table.cachedColumnBuffers)
        }
      }
    }
  }

  private val InSparksFormat = "the cached table is in Spark's own format"

  /**
   * The batches that the statistics do not rule out for `scan`, as the input of the engine's
   * `CacheRead`. None if the table has turned out to be in Spark's format.
   */
  private[exec] def encoded(scan: InMemoryTableScanExec): Option[RDD[InternalRow]] = {
    val (table, all) = (scan.relation.cacheBuilder, scan.relation.output)
    Some(table.cachedColumnBuffers).filter(FormatRDD.hasFrames).map { batches =>
      val predicates = if (scan.conf.inMemoryPartitionPruning) scan.predicates else Nil
      val (reader, rows) = (new CacheReader(all, scan.output), scan.longMetric("numOutputRows"))
      batches.mapPartitionsWithIndexInternal(table.serializer.buildFilter(predicates, all)).map {
        batch =>
          rows.add(batch.numRows.toLong)
          reader.encoded(batch)
      }
    }
  }
}
