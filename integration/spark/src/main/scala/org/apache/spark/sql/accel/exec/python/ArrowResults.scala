package org.apache.spark.sql.accel.exec.python

import java.nio.{ByteBuffer, ByteOrder}

import scala.reflect.ClassTag

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.arrow.BatchBuilder
import org.apache.spark.sql.accel.exec.ResultRows
import org.apache.spark.sql.accel.shim.{Linkage, Part}
import org.apache.spark.sql.accel.translate.PythonSteps
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Sends a native query's result as Arrow, for `toPandas`, `toArrow` and Spark Connect.
 *
 * Each of them maps the partitions of the query's rows with a function that encodes them. Nothing
 * but the call stack tells such a function from any other.
 */
private[exec] object ArrowResults {
  private type Encoder[T] = Iterator[InternalRow] => Iterator[T]

  private val EndOfStream = Array[Byte](-1, -1, -1, -1, 0, 0, 0, 0)

  /** The same as `rows` mapped by `f`, if that is one of Spark's encoders and Accel can do its job. */
  def inPlaceOf[T: ClassTag](
      rows: ResultRows,
      f: Encoder[T],
      callers: Seq[String]): Option[RDD[T]] = {
    def replace[U](natively: Iterator[ColumnarBatch] => Iterator[U]) =
      rows.fromBatches(natively.andThen(_.asInstanceOf[Iterator[T]]), f)
    lazy val (conf, types) = (rows.transition.conf, rows.plan.output.map(_.dataType))
    lazy val isPossible =
      Linkage.whyNot(Part.Python).isEmpty && PythonSteps.checkArrow(types, conf).isRight
    callers.headOption.flatMap { caller =>
      if (caller.contains("Dataset.toArrowBatchRdd") &&
        callers.exists(_.contains("collectAsArrowToPython")) && isPossible) {
        replace(messages(types, BatchLimits.of(conf.arrowMaxRecordsPerBatch)))
      } else if (caller.matches(
          ".*SparkConnectPlanExecution.*processAsArrowBatches.*") && isPossible) {
        val maxBytes = rows.conf.getSizeAsBytes("spark.connect.grpc.arrow.maxBatchSize", "4m")
        // Like Spark, leave room for the row that reaches the limit.
        val limits = BatchLimits.of(conf.arrowMaxRecordsPerBatch, (maxBytes * 0.7).toLong)
        replace(streams(types, limits, f.asInstanceOf[Encoder[(Array[Byte], Long)]]))
      } else None
    }
  }

  /** What `toPandas` collects: a message for each record batch. */
  def messages(
      types: Seq[DataType],
      limits: BatchLimits): Iterator[ColumnarBatch] => Iterator[Array[Byte]] =
    cut(_, types, limits)(_.message(Array.emptyByteArray, Array.emptyByteArray))

  /**
   * What Spark Connect sends: a whole stream for each record batch, and its number of rows. The
   * schema, whose names and metadata the plan does not have, is taken from the stream that Spark's
   * own encoder makes of the first row.
   */
  def streams(types: Seq[DataType], limits: BatchLimits, onSpark: Encoder[(Array[Byte], Long)])
      : Iterator[ColumnarBatch] => Iterator[(Array[Byte], Long)] =
    input => {
      val batches = input.buffered
      val schema = batches.headOption.fold(Array.emptyByteArray) { batch =>
        val row = UnsafeProjection.create(types.toArray).apply(batch.getRow(0))
        val stream = onSpark(Iterator.single(row)).next()._1
        // A message starts with a marker and the length of the rest, of four bytes each.
        stream.take(8 + ByteBuffer.wrap(stream).order(ByteOrder.LITTLE_ENDIAN).getInt(4))
      }
      cut(batches, types, limits)(batch => batch.message(schema, EndOfStream) -> batch.rows.toLong)
    }

  private def cut[T](input: Iterator[ColumnarBatch], types: Seq[DataType], limits: BatchLimits)(
      encode: BatchBuilder => T): Iterator[T] = {
    val batches = new ArrowBatches(input, new BatchBuilder(types.indices.zip(types)), limits)
    Iterator.continually(batches).takeWhile(_.hasNext).map(_.next(encode))
  }
}
