package org.apache.spark.sql.accel

/**
 * Runs fragments (the native parts of Spark's tasks) on the sidecar.
 *
 * The thread that asks for a fragment's output serves the sidecar's requests until that output
 * arrives. So every call into Spark happens on a thread that has the task's context. However a
 * fragment ends, its memory, shared-memory mappings and inputs are freed by the time its task
 * completes.
 */
package object runtime
