package org.apache.spark.sql.accel

/**
 * The budget from which the sidecar's memory is granted. `PoolPlan` chooses between Spark's
 * off-heap pool and one of Accel's own, and makes room for the latter in the executor's container.
 */
package object pool
