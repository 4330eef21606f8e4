package org.apache.spark.sql.accel

/**
 * Reads and writes frames in the JVM, without a sidecar. A frame is one serialized batch of a
 * native shuffle or broadcast.
 *
 * This lets Spark's operators write or read a native exchange in any single task, even on an
 * executor whose sidecar is not running. The Go package `vector/frame` defines the format, and this
 * package must agree with it.
 */
package object frame
