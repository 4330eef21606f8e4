package org.apache.spark.sql.accel.exec.cache

import scala.annotation.tailrec

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.exec.SameRDD
import org.apache.spark.sql.columnar.CachedBatch

/**
 * Records in the lineage of a cached table whether its columns are frames or in Spark's format.
 * Spark has one serializer for all tables, and gives it nothing but the RDD to read.
 */
private final class FormatRDD(batches: RDD[CachedBatch], val hasFrames: Boolean)
    extends SameRDD(batches)

private object FormatRDD {

  /** Whether the table from which Spark has derived `batches` holds frames. */
  @tailrec def hasFrames(batches: RDD[_]): Boolean = batches match {
    case table: FormatRDD => table.hasFrames
    case _ => batches.dependencies.size == 1 && hasFrames(batches.dependencies.head.rdd)
  }
}
