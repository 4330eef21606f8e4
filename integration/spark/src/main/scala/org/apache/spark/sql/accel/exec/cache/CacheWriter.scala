package org.apache.spark.sql.accel.exec.cache

import scala.collection.compat._
import scala.collection.mutable.ArrayBuffer
import scala.jdk.CollectionConverters._

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.exec.{AccelAdapterExec, ResultRows}
import org.apache.spark.sql.accel.exec.fragment.Subtree
import org.apache.spark.sql.accel.frame.FrameWriter
import org.apache.spark.sql.accel.plan.AccelExtensions
import org.apache.spark.sql.accel.translate.Caches
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.RDDScanExec
import org.apache.spark.sql.execution.columnar.DefaultCachedBatch
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Makes cached batches whose columns are frames.
 *
 * @param sparkRows the rows in a batch of Spark's own cache; see `CacheWrite` in `plan.proto`
 */
private final class CacheWriter(types: IndexedSeq[DataType], sparkRows: Int) extends Serializable {
  import CacheWriter._

  /**
   * Packs a batch's statistics, in the order of Spark's `ColumnStatisticsSchema`, into one object.
   * Spark walks all the objects of a partition again and again while it stores them.
   */
  @transient private lazy val pack = {
    val bounds = types.map(dataType => if (hasBounds(dataType)) dataType else NullType)
    val fields = bounds.flatMap(bound => Seq(bound, bound, IntegerType, IntegerType, LongType))
    InterpretedUnsafeProjection.createProjection(fields.zipWithIndex.map { case (dataType, i) =>
      BoundReference(i, dataType, nullable = true)
    })
  }

  /** The batch that a row of the engine's `CacheWrite` describes. */
  def fromEngine(row: InternalRow): CachedBatch = {
    val rows = row.getInt(0)
    batch(rows) { i =>
      val at = 1 + i * ValuesPerColumn
      def bound(ordinal: Int) =
        if (hasBounds(types(i))) InternalRow.getAccessor(types(i))(row, ordinal) else null
      Column(
        row.getBinary(at),
        bound(at + 1),
        bound(at + 2),
        row.getInt(at + 3),
        row.getLong(at + 4))
    }
  }

  /** Encodes Spark's rows without the sidecar, for a rescued task. */
  def fromRows(rows: Iterator[InternalRow]): Iterator[CachedBatch] = {
    var written = 0
    Iterator.continually(rows).takeWhile(_.hasNext).map { _ =>
      val gathered = ArrayBuffer.empty[InternalRow]
      var bytes = 0L
      while (gathered.size < MaxRows.min(sparkRows - written) && bytes < MaxBytes && rows.hasNext) {
        val row = rows.next().asInstanceOf[UnsafeRow].copy()
        gathered += row
        bytes += row.getSizeInBytes
      }
      written = (written + gathered.size) % sparkRows
      batch(gathered.size)(i => encode(gathered.map(_.get(i, types(i))), types(i)))
    }
  }

  private def encode(values: ArrayBuffer[Any], dataType: DataType): Column = {
    val present = values.filter(_ != null)
    def bound(choose: Ordering[Any] => Any) =
      if (present.isEmpty || !hasBounds(dataType)) null
      else choose(TypeUtils.getInterpretedOrdering(dataType))
    val nulls = values.size - present.size
    val bytes = 4L * nulls + present.iterator.map(sizeOf(_, dataType).toLong).sum
    val frame = FrameWriter.ofColumn(values, dataType)
    Column(frame, bound(present.min(_)), bound(present.max(_)), nulls, bytes)
  }

  private def batch(rows: Int)(column: Int => Column): CachedBatch = {
    val columns = types.indices.map(column)
    val statistics = columns.flatMap(c => Seq[Any](c.least, c.greatest, c.nulls, rows, c.bytes))
    DefaultCachedBatch(
      rows,
      columns.map(_.frame).toArray,
      pack(InternalRow.fromSeq(statistics)).copy())
  }
}

private object CacheWriter {
  private val ValuesPerColumn = 5
  private val MaxRows = 4096
  private val MaxBytes = 4 << 20

  /** With more columns, a batch would have so few rows that its statistics outweigh them. */
  private val MaxColumns = 1000

  /** One column of a cached batch. `bytes` is its size before compression. */
  private final case class Column(
      frame: Array[Byte],
      least: Any,
      greatest: Any,
      nulls: Int,
      bytes: Long)

  /** Why a table with these columns is cached in Spark's format even if Accel is on. */
  def whyNot(columns: Seq[Attribute]): Option[String] =
    if (columns.sizeIs > MaxColumns) Some(s"it has more than $MaxColumns columns")
    else Types.struct(columns.map(_.dataType)).left.toOption

  /**
   * `rows` as cached batches that the engine encodes, or None if they are to be in Spark's format.
   * If they are the result of a native plan, its fragments encode them, and no row is ever made.
   */
  def natively(
      rows: RDD[InternalRow],
      columns: Seq[Attribute],
      conf: SQLConf): Option[RDD[CachedBatch]] = {
    val sparkRows = conf.columnBatchSize
    val isPossible = AccelExtensions.replaces(conf) && sparkRows > 0 && whyNot(columns).isEmpty
    val source = rows match {
      case result: ResultRows => result.plan
      case _ => AccelAdapterExec(RDDScanExec(columns, rows, "rows to cache"))
    }
    Option.when(isPossible && source.session != null) {
      val node = ResultRows.nativeNode(source)
      val writer = new CacheWriter(columns.map(_.dataType).toIndexedSeq, sparkRows)
      Subtree
        .of(node)
        .extend(Caches.written(columns), Map.empty)((_, in) => Caches.write(in, sparkRows))(
          identity)
        .outputs(node)
        .mapped(_.flatMap(_.rowIterator().asScala).map(writer.fromEngine)) {
          _.execute().mapPartitionsInternal(writer.fromRows)
        }
    }
  }

  /** Whether Spark skips batches by the least and the greatest value of this type. */
  private def hasBounds(dataType: DataType): Boolean =
    dataType.isInstanceOf[AtomicType] && dataType != BinaryType && RowOrdering.isOrderable(dataType)

  /** About the size that Spark's `ColumnStats` counts for a value. */
  private def sizeOf(value: Any, dataType: DataType): Int = value match {
    case text: UTF8String => 4 + text.numBytes
    case bytes: Array[Byte] => 4 + bytes.length
    case struct: UnsafeRow => 4 + struct.getSizeInBytes
    case array: UnsafeArrayData => 4 + array.getSizeInBytes
    case map: UnsafeMapData => 4 + map.getSizeInBytes
    case _: Decimal => 8
    case _ => dataType.defaultSize
  }
}
