package org.apache.spark.sql.accel

/**
 * Translates Spark's physical operators and expressions to Substrait, in the form that
 * `proto/accel/v1/plan.proto` defines. `Operators` is the entry point for operators, and `Scope`
 * for expressions. "The engine" is the Go code in the sidecar that runs the result.
 *
 * Nothing here knows what the engine supports: the sidecar decides that when it gets the plan. A
 * translation either keeps every detail that affects the answer, or fails with a reason. Users read
 * the reason in EXPLAIN, after a prefix such as "Spark runs Project: ".
 */
package object translate {

  /** A translation, or the reason why there is none. */
  type Translated[T] = Either[String, T]

  /** Translates every item, or returns the reason of the first one that fails. */
  private[accel] def each[A, B](items: Iterable[A])(f: A => Translated[B]): Translated[Seq[B]] =
    items.foldLeft[Translated[Vector[B]]](Right(Vector.empty)) { (done, item) =>
      done.flatMap(results => f(item).map(results :+ _))
    }

  private[accel] def refuseIf(condition: Boolean, reason: => String): Translated[Unit] =
    Either.cond(!condition, (), reason)
}
