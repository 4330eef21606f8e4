package org.apache.spark.sql.accel.boundary

/**
 * Converts between the columns in shared memory and Arrow's, a buffer at a time.
 *
 * The two layouts are close. Arrow has a bit where a region has a byte, both for nulls and for
 * booleans. It gives 16 bytes to every decimal, and puts a map's keys and values in a struct.
 */
package object arrow
