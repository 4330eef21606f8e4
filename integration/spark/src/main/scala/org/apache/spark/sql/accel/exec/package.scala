package org.apache.spark.sql.accel

/**
 * Accel's nodes in a physical plan. The subpackages hold the code that runs them: `fragment` makes
 * their RDDs, and `scan`, `shuffle`, `write` and `metrics` each do what their name says.
 *
 * A node wraps the Spark operator that it replaces. That operator supplies the node's schema,
 * partitioning and identity, and runs only in a rescue. Spark executes only the top node of a
 * connected group of native nodes. That node translates the group again, because subqueries have
 * values by then, and runs it as one fragment in each task. Tasks carry the serialized plan and
 * their inputs, never the nodes.
 */
package object exec
