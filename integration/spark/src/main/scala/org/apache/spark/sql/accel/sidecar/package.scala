package org.apache.spark.sql.accel

/**
 * Starts this JVM's sidecar process or attaches to a running one, watches it, and replaces it when
 * it is lost (it exits, hangs, or its socket breaks).
 *
 * A `Connection` lasts as long as one sidecar process. When that process is lost, all calls on the
 * connection fail and all memory that it reserved goes back to the pool. gRPC's network thread only
 * passes messages to other threads: it never blocks, and never reserves memory.
 */
package object sidecar
