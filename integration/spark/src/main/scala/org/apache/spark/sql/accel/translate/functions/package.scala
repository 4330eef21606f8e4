package org.apache.spark.sql.accel.translate

/**
 * Maps Spark's expression classes to the engine's functions. There is one table for each family of
 * functions (text, math and so on), with one entry for each function. `FunctionTable` has the
 * methods that create an entry, and `Entry` has those that adjust it.
 *
 * No field of an expression is dropped silently: it becomes an argument or an option of the call,
 * or the entry ignores it by name, or the translation fails. The engine in turn refuses an option
 * that its function has not declared. Session settings are not fields, so an entry must itself pass
 * on or check each setting that Spark's expression reads.
 *
 * `VersionFunctions`, in the folders of `src/main/shim`, has the functions whose classes depend on
 * Spark's version. `Behaviours` has the points in which a function's results do.
 */
package object functions {

  /** The named options of a call. */
  private[translate] type Options = Seq[(String, String)]
}
