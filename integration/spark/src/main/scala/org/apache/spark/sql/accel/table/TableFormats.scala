package org.apache.spark.sql.accel.table

import scala.collection.compat._

import org.apache.spark.internal.Logging
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.plan.AccelExtensions
import org.apache.spark.sql.accel.shim.{Linkage, Moved}
import org.apache.spark.sql.accel.translate.{refuseIf, Translated}
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/** Finds the table formats whose libraries are present, known and linked, and asks them in turn. */
private[accel] object TableFormats extends Logging {

  /**
   * @param classes the start of the names of the library's classes
   * @param witness one of those classes
   * @param implementation the name of the [[TableFormat]] object, within this package
   */
  private final class Library(
      name: String,
      val classes: String,
      witness: String,
      implementation: String) {
    private val loader = getClass.getClassLoader
    private val own = s"org.apache.spark.sql.accel.table.$implementation$$"

    private def has(name: String) = loader.getResource(name.replace('.', '/') + ".class") != null

    val format: Translated[TableFormat] =
      if (!has(classes + witness)) {
        Left(s"Accel cannot load $name's classes: add the jars of both in the same way")
      } else {
        val loaded = Guard.linked(load)
        loaded.left.foreach(why => logWarning(s"Accel leaves $name tables to Spark, because $why."))
        loaded
      }

    private def load: Translated[TableFormat] = for {
      _ <- refuseIf(!has(own), s"Accel does not support $name on this version of Spark")
      format = Class.forName(own).getField("MODULE$").get(null).asInstanceOf[TableFormat]
      known = format.knownReleases
      _ <- refuseIf(
        !known.exists(line => format.release.startsWith(s"$line.")),
        s"this is $name ${format.release}, and Accel knows only ${known.mkString(", ")}")
      _ <- Linkage.problemFrom(own).map(what => s"this build of $name differs ($what)").toLeft(())
    } yield format
  }

  private lazy val libraries = Seq(
    new Library("Delta", "org.apache.spark.sql.delta.", "DeltaLog", "delta.DeltaFormat"),
    new Library("Iceberg", "org.apache.iceberg.", "spark.SparkCatalog", "iceberg.IcebergFormat")
  )

  lazy val all: Seq[TableFormat] = libraries.flatMap(_.format.toOption)

  def first[T](ask: TableFormat => Option[T]): Option[T] = all.iterator.flatMap(ask(_)).nextOption()

  /** If `value` is an object of a format's library that Accel cannot use, the reason. */
  def whyNot(value: AnyRef): Option[String] =
    libraries
      .find(l => value.getClass.getName.startsWith(l.classes))
      .flatMap(_.format.swap.toOption)

  def call(e: Expression): Option[Call] = e match {
    case own: EngineFunction => Some(Call(own, own.prettyName, own.children, Nil))
    case _ => first(_.call(e))
  }

  def rewritten(e: Expression): Expression = Rewritten.unapply(e).getOrElse(e)

  object Rewritten {
    def unapply(e: Expression): Option[Expression] = first(_.rewrite(e))
  }

  object Listed {
    def unapply(scan: SparkPlan): Option[FileListing] = first(_.listFiles(scan))
  }

  object Expanded {
    def unapply(op: SparkPlan): Option[SparkPlan] = first(_.expand(op))
  }

  /** The strategy that lets the formats plan their writes. */
  final class Writes(session: SparkSession) extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] =
      if (all.isEmpty || !AccelExtensions.replaces(session.sessionState.conf)) Nil
      else first(_.planWrite(plan, session.asInstanceOf[Moved.SparkSession])).toSeq
  }
}
