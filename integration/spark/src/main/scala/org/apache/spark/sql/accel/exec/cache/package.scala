package org.apache.spark.sql.accel.exec

/**
 * Holds cached tables in the engine's own format.
 *
 * A cached batch is an instance of Spark's own class, `DefaultCachedBatch`, with Spark's layout of
 * statistics. So storage levels, Kryo's registration, size estimates and the skipping of batches are
 * all Spark's. Only the bytes of each column differ: they are a frame. Both the sidecar and the JVM
 * can write and read those, so either engine may fill a cache or read it.
 */
package object cache
