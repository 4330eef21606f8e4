package org.apache.spark.sql.accel.exec

/**
 * Stores the files that the sidecar encodes. Spark's own write task still names, opens and
 * commits every file, so all commit protocols and Hadoop file systems keep working.
 */
package object write
