package org.apache.spark.sql.accel.exec

/**
 * Passes columns between fragments and Python, as Arrow batches and with no rows between.
 *
 * {{{
 * fragment --> ArrowBatches --> Spark's runner --> worker --> PythonResults --> fragment
 *     |                                                            ^
 *     +---- the columns that a UDF passes on wait in HeldColumns --+
 * }}}
 *
 * The runner, and with it the protocol, the workers and their errors, is Spark's. In a rescue of
 * either fragment, so is the whole operator.
 */
package object python
