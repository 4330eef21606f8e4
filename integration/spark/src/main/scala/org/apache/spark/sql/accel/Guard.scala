package org.apache.spark.sql.accel

import java.util.concurrent.ConcurrentHashMap

import scala.util.control.NonFatal

import org.apache.spark.internal.Logging

/**
 * Turns a failure of Accel's planning into a reason to leave the work to Spark. That includes a
 * `LinkageError`, such as the `NoSuchMethodError` that a vendor's build of Spark may give.
 */
private[accel] object Guard extends Logging {
  private val MaxWarnings = 100
  private val warned = ConcurrentHashMap.newKeySet[String]()

  /** The result of a whole step of planning, or a reason if it fails in any way. */
  def step[T](work: => T): Either[String, T] =
    try linked(Right(work))
    catch {
      case e @ (NonFatal(_) | _: StackOverflowError) =>
        logWarning("A step of Accel's planning failed, so Spark runs the work.", e)
        Left(s"Accel's planning failed, with $e")
    }

  /** Gives a reason if `work` needs a class or a member that this build of Spark lacks. */
  def linked[T](work: => Either[String, T]): Either[String, T] =
    try work
    catch {
      case e: LinkageError =>
        val reason = s"this build of Spark differs from the one that Accel was compiled for ($e)"
        if (warned.size < MaxWarnings && warned.add(reason)) {
          logWarning(s"Accel leaves some work to Spark, because $reason.", e)
        }
        Left(reason)
    }
}
