package org.apache.spark.sql.accel

/**
 * Searches for queries on which Accel and Spark differ, with random queries and with those of
 * Spark's own SQL suite. Expected answers always come from the running Spark. A difference is set
 * apart as open only on evidence from Spark itself, and is then counted, never dropped.
 */
package object conformance {

  /** Settings of a session, in the order in which a case file sets them. */
  type Settings = Seq[(String, String)]

  private[conformance] implicit final class Choices(private val random: scala.util.Random)
      extends AnyVal {
    def pick[T](items: Seq[T]): T = items(random.nextInt(items.size))
    def oneOf[T](items: T*): T = pick(items)
    def percent(chance: Int): Boolean = random.nextInt(100) < chance

    /** A number from `min` up to, but without, `max`. Scala 2.12 lacks this method of `Random`. */
    def between(min: Int, max: Int): Int = min + random.nextInt(max - min)

    /** Between `min` and `max` items, both included. */
    def several[T](min: Int, max: Int)(item: => T): Seq[T] =
      Seq.fill(random.between(min, max + 1))(item)
  }
}
