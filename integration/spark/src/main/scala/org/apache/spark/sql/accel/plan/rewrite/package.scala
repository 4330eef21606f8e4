package org.apache.spark.sql.accel.plan

/**
 * The plugin's optional rewrites, which only make a query faster. `Rewrites.All` lists them.
 *
 * A query must give Spark's answer with any combination of them turned off by
 * `spark.accel.disabledRewrites`. A step that is needed for the right answer belongs in the parent
 * package instead. To add a rewrite, write an object that extends `Rewrite`, and list it in
 * `Rewrites.All`.
 */
package object rewrite
