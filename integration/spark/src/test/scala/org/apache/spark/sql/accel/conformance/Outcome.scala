package org.apache.spark.sql.accel.conformance

import scala.util.control.NonFatal

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.Row
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.shim.Moved.{Dataset, SparkSession}
import org.apache.spark.sql.accel.testing.{Answers, ExecutedPlan}
import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.util.ShutdownHookManager

/** An error, of which only the condition is compared. */
final case class Raised(condition: String, message: String)

object Raised {

  /** The JVM's own exceptions have no condition, so their class stands for it. */
  def apply(error: Throwable): Raised = {
    val causes = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).toSeq
    val condition = causes.collectFirst {
      case e: SparkThrowable if Errors.condition(e) != null => Errors.condition(e)
    }
    Raised(condition.getOrElse(causes.last.getClass.getName), s"${error.getMessage}".take(400))
  }

  def catching[T](body: => T): Either[Raised, T] =
    try Right(body)
    catch { case e @ (NonFatal(_) | _: StackOverflowError) => Left(Raised(e)) }
}

/** What one run of a query gave. There is no frame if Spark could not plan the query. */
final case class Outcome(result: Either[Raised, Seq[Row]], frame: Option[Dataset[Row]]) {
  lazy val plan: Option[ExecutedPlan] =
    frame.map(planned => new ExecutedPlan(planned.queryExecution.executedPlan))

  def condition: Option[String] = result.left.toOption.map(_.condition)

  override def toString: String =
    result.fold(e => s"${e.condition} (${e.message})", rows => s"${rows.size} rows")
}

object Outcome {
  def of(spark: SparkSession, sql: String, settings: (String, String)*): Outcome =
    Answers.withConf(spark, settings: _*) {
      spark.withActive {
        val planned = Raised.catching {
          val frame = spark.sql(sql)
          frame.queryExecution.executedPlan
          frame
        }
        val result = planned.flatMap(frame => Raised.catching(rows(frame)))
        // A signal stops Spark under the query, and the error that follows is not the query's.
        if (ShutdownHookManager.inShutdown()) throw new InterruptedException("Spark is stopping")
        Outcome(result, planned.toOption)
      }
    }

  /** As `collect`, but without describing the plan to listeners or compiling a deserialiser. */
  private def rows(frame: Dataset[Row]): Seq[Row] =
    SQLExecution.withSQLConfPropagated(frame.sparkSession) {
      val convert = CatalystTypeConverters.createToScalaConverter(frame.schema)
      val collected = frame.queryExecution.executedPlan.executeCollect().toSeq
      // Some of Spark's own bugs write a row with a garbage string length, which exhausts the heap.
      try collected.map(convert(_).asInstanceOf[Row])
      catch { case e: OutOfMemoryError => throw new IllegalStateException("a corrupt row", e) }
    }
}
