package org.apache.spark.sql.accel.exec.cache

import scala.jdk.CollectionConverters._

import org.apache.spark.SparkConf
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.shim.{Linkage, Part}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, UnsafeProjection}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.DefaultCachedBatchSerializer
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_CACHE_SERIALIZER
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.storage.StorageLevel

/**
 * Stores a table as frames if the engine can, and otherwise just as Spark does.
 *
 * It tells Spark's planner the same as Spark's serializer, so Spark's own plans do not change. In
 * particular it asks for rows, and finds the native plan behind them by itself.
 */
final class AccelCacheSerializer extends DefaultCachedBatchSerializer {
  override def convertInternalRowToCachedBatch(
      input: RDD[InternalRow],
      schema: Seq[Attribute],
      level: StorageLevel,
      conf: SQLConf): RDD[CachedBatch] = CacheWriter.natively(input, schema, conf) match {
    case Some(batches) => new FormatRDD(batches, hasFrames = true)
    case None =>
      val batches = super.convertInternalRowToCachedBatch(input, schema, level, conf)
      new FormatRDD(batches, hasFrames = false)
  }

  override def convertCachedBatchToColumnarBatch(
      input: RDD[CachedBatch],
      all: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf): RDD[ColumnarBatch] =
    if (FormatRDD.hasFrames(input)) input.map(new CacheReader(all, selected).decode)
    else super.convertCachedBatchToColumnarBatch(input, all, selected, conf)

  override def convertCachedBatchToInternalRow(
      input: RDD[CachedBatch],
      all: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf): RDD[InternalRow] =
    if (FormatRDD.hasFrames(input)) {
      convertCachedBatchToColumnarBatch(input, all, selected, conf).mapPartitionsInternal {
        _.flatMap(_.rowIterator().asScala).map(UnsafeProjection.create(selected, selected))
      }
    } else super.convertCachedBatchToInternalRow(input, all, selected, conf)

  /** The class of the vectors depends on the format, which is not known here. */
  override def vectorTypes(attributes: Seq[Attribute], conf: SQLConf): Option[Seq[String]] = None
}

private[accel] object AccelCacheSerializer {

  /** Makes this the application's serializer, unless the user has chosen one. */
  def install(conf: SparkConf): Unit = if (Linkage.whyNot(Part.Caches).isEmpty) {
    conf.setIfMissing(SPARK_CACHE_SERIALIZER.key, new AccelCacheSerializer().getClass.getName)
  }
}
