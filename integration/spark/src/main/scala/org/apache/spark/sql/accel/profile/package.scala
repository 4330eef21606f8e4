package org.apache.spark.sql.accel

/**
 * Reports where a finished query spent its time, and what the user could do about it.
 *
 * A listener on the driver gathers the metrics of the query's stages. When the query ends, it
 * combines them with the plan into a `Profile`. A profile holds only text and numbers, so that it
 * keeps no plan in memory.
 */
package object profile
