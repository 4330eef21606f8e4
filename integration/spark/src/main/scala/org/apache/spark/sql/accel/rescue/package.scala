package org.apache.spark.sql.accel

/**
 * Runs a task again on Spark's operators when its fragment fails and Accel may be to blame.
 *
 * {{{
 * task                                   driver
 * the fragment fails
 * Requests.send  ---------------------->  Rescue builds Spark's RDD for the same partitions,
 *                <----------------------  and kills the attempt
 *                                         Spark's scheduler starts a new attempt
 * RescuableRDD computes Spark's RDD <---  RescuablePartition brings that RDD along
 * }}}
 *
 * Spark does not count a killed attempt as a failure, so this needs no retries to be configured and
 * works in local mode. It discards the attempt's results, files and accumulators as it does for any
 * other. Finished tasks and stages are kept, and no action needs to be intercepted.
 *
 * Nothing of Spark's plan is built or sent until a fragment has failed.
 */
package object rescue
