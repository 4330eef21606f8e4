package org.apache.spark.sql.accel

/**
 * Hides the differences between builds of Spark. Code outside this package is the same for all of
 * them, and never asks for Spark's version.
 *
 * What differs between Spark's minor versions is in the folders of `src/main/shim`, which stack. For
 * each version that changed something, `since-4.0` and `before-4.0` (say) define the same objects,
 * and a jar gets one folder of each pair. So the jar for 4.0 has `since-4.0`, `before-4.1` and so
 * on. Those folders also add to the function tables.
 *
 * Patch releases and vendors' builds share a jar, so their differences are found at run time:
 * [[Linkage]] checks the methods that execution needs, and [[Fields]] and [[SparkSettings]] read
 * what a class or a setting is by its name.
 */
package object shim
