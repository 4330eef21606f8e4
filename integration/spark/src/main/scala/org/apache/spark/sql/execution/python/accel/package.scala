package org.apache.spark.sql.execution.python

/**
 * Accel's use of Spark's Python runners. It lies within Spark's package because they are private to
 * it. `Workers`, `Runners` and `Protocol` differ between Sparks, and are in `src/main/shim`.
 */
package object accel
