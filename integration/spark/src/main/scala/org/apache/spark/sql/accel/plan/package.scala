package org.apache.spark.sql.accel

/**
 * Puts Accel's nodes into Spark's physical plans, one stage at a time. `AccelExtensions` lists the
 * steps in order, and `ReplaceOperators` is the main one.
 *
 * This package holds the required steps: those that a query needs in order to run at all, or to
 * give Spark's answer. Optional rewrites, which only serve speed, are in the package `rewrite`.
 *
 * Operators are replaced by a columnar rule, so Spark's own optimizations have already seen the
 * operators that they know. The sidecar chooses the native nodes. Every node that is left to Spark
 * gets a reason, and if planning a stage fails, Spark runs that whole stage.
 */
package object plan
