package org.apache.spark.sql.accel.exec

/**
 * Turns a connected group of native nodes into an RDD whose tasks each run one fragment.
 *
 * `SubtreeBuilder` translates the nodes into a `Subtree`, with an `Input` for each leaf. `Outputs`
 * makes the RDD, and pairs it with a `RescuePlan` of Spark's own operators. Both must yield the
 * same rows in the same partitions.
 */
package object fragment
