package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.ParquetWrite
import org.apache.hadoop.conf.Configuration
import org.apache.parquet.column.ParquetProperties.DEFAULT_BLOOM_FILTER_FPP
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter._
import org.apache.parquet.hadoop.ParquetOutputFormat._
import org.apache.parquet.hadoop.codec.ZstandardCodec._

/** Reads parquet-mr's options for Bloom filters and for Zstandard. */
private object ParquetTuning {
  private val Plain = Set(
    BLOOM_FILTER_ENABLED,
    BLOOM_FILTER_MAX_BYTES,
    PARQUET_COMPRESS_ZSTD_LEVEL,
    PARQUET_COMPRESS_ZSTD_WORKERS,
    PARQUET_COMPRESS_ZSTD_BUFFERPOOL_ENABLED)

  /** These are followed by `#` and the path of a column. */
  private val OfColumns = Seq(BLOOM_FILTER_ENABLED, BLOOM_FILTER_EXPECTED_NDV, BLOOM_FILTER_FPP)

  def knows(key: String): Boolean = Plain(key) || columnOf(key).isDefined

  /** Throws for a value that is not valid. */
  def addTo(write: ParquetWrite.Builder, conf: Configuration): ParquetWrite.Builder = {
    val most = Some(getBloomFilterMaxBytes(conf))
      .filter(bytes => bytes > LOWER_BOUND_BYTES && bytes < UPPER_BOUND_BYTES)
      .getOrElse(UPPER_BOUND_BYTES)
    val standard = size(getBloomFilterMaxBytes(conf), most)
    for (column <- conf.asScala.flatMap(entry => columnOf(entry.getKey))) {
      val distinct = Option(conf.getTrimmed(s"$BLOOM_FILTER_EXPECTED_NDV#$column")).map(_.toLong)
      val errors = conf.getDouble(s"$BLOOM_FILTER_FPP#$column", DEFAULT_BLOOM_FILTER_FPP)
      require(distinct.forall(_ > 0), s"$BLOOM_FILTER_EXPECTED_NDV must be positive")
      require(errors > 0 && errors < 1, s"$BLOOM_FILTER_FPP must be between 0 and 1")
      val enabled = s"$BLOOM_FILTER_ENABLED#$column"
      val hasFilter =
        if (conf.get(enabled) != null) conf.getBoolean(enabled, false)
        else distinct.isDefined || getBloomFilterEnabled(conf)
      val bytes = distinct.fold(standard)(n => size(optimalNumOfBits(n, errors) / 8, most))
      write.putBloomFilterBytes(column, if (hasFilter) bytes else 0)
    }
    write
      .setOtherBloomFilterBytes(if (getBloomFilterEnabled(conf)) standard else 0)
      .setZstdLevel(conf.getInt(PARQUET_COMPRESS_ZSTD_LEVEL, 0))
  }

  private def columnOf(key: String): Option[String] =
    OfColumns.collectFirst { case name if key.startsWith(s"$name#") => key.drop(name.length + 1) }

  /** Like `BlockSplitBloomFilter`, rounds up to a power of two. */
  private def size(bytes: Int, most: Int): Int =
    math
      .min(java.lang.Long.highestOneBit(2L * math.max(bytes, LOWER_BOUND_BYTES) - 1), most.toLong)
      .toInt
}
