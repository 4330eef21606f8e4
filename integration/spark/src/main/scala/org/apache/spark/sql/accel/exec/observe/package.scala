package org.apache.spark.sql.accel.exec

/**
 * Runs the two operators that measure rows as they pass: `Dataset.observe`, and a stream's watermark.
 *
 * The engine aggregates a task's rows, and hands the aggregation buffers to the JVM once, at the end.
 * There they are merged into the accumulator that Spark's own operator would have given each row.
 */
package object observe
