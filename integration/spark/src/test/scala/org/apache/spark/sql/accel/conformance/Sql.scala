package org.apache.spark.sql.accel.conformance

import scala.collection.compat._
import scala.collection.compat.immutable.LazyList

/** A piece of a random query, as a tree, so that a query that shows a difference can be shrunk. */
private sealed trait Sql {
  import Sql._

  def children: Seq[Sql] = this match {
    case _: Text => Nil
    case Joined(parts) => parts
    case Items(items) => items
    case Optional(part) => Seq(part)
    case Typed(_, _, body) => Seq(body)
    case Guarded(_, body, _) => Seq(body)
    case Failing => Nil
  }

  def guarded: Seq[Guarded] = this match {
    case one: Guarded => Seq(one)
    case _ => children.flatMap(_.guarded)
  }

  /** @param failing the list of row ids to write wherever the query has a `Failing` */
  def text(guard: Guarded => String, failing: String): String = this match {
    case Text(text) => text
    case Failing => failing
    case one: Guarded => guard(one)
    case Items(items) => items.map(_.text(guard, failing)).mkString(", ")
    case _ => children.map(_.text(guard, failing)).mkString
  }

  def unguarded: String = text(_.body.unguarded, failing = "")

  /** The queries that have one piece removed, starting with those that remove the most. */
  def smaller: LazyList[Sql] = this match {
    case _: Text | Failing => LazyList.empty
    case Joined(parts) => oneSmaller(parts).map(Joined)
    case Optional(part) => Text("") #:: part.smaller.map(Optional)
    case Items(items) =>
      val halves = if (items.size > 1) items.grouped((items.size + 1) / 2) else Nil
      (halves.to(LazyList) #::: oneSmaller(items)).map(Items)
    case one @ Typed(kind, _, body) =>
      one.arguments.filter(_.kind == kind).to(LazyList) #::: body.smaller.map(b =>
        one.copy(body = b))
    case one @ Guarded(_, body, _) =>
      val inner = body.arguments.filter(_.arguments.nonEmpty).to(LazyList)
      (inner #::: body.smaller.collect { case b: Typed => b }).map(b => one.copy(body = b))
  }

  /** Every query that results from cutting one list down to one of its items. */
  def parts: Seq[Sql] = this match {
    case Items(items) => if (items.size > 1) items else Nil
    case Joined(all) => all.indices.flatMap(i => all(i).parts.map(p => Joined(all.updated(i, p))))
    case _ => Nil
  }
}

private object Sql {
  final case class Text(value: String) extends Sql
  final case class Joined(all: Seq[Sql]) extends Sql

  /** A comma-separated list that stays valid when cut down to any one item. */
  final case class Items(items: Seq[Sql]) extends Sql
  final case class Optional(part: Sql) extends Sql

  /** An expression, and a null of the same type that can replace it during shrinking. */
  final case class Typed(kind: String, nullLiteral: String, body: Sql) extends Sql {
    def arguments: Seq[Typed] = body.children.collect { case argument: Typed => argument }
  }

  /** An expression over `table`, which may be kept from the rows on which it raises an error. */
  final case class Guarded(table: String, body: Typed, guard: Guard = Guard.Full) extends Sql

  /** The list of the ids on which any expression with `Guard.Absent` raises an error. */
  case object Failing extends Sql

  sealed trait Guard

  object Guard {
    case object Full extends Guard

    /** Guarded, except that the query's first such expression that can fail sees one failing row. */
    case object Leaky extends Guard

    /** The expression has no guard. The query around it may drop the failing rows. */
    case object Absent extends Guard
  }

  implicit final class Interpolation(private val context: StringContext) extends AnyVal {
    def q(arguments: Any*): Sql = {
      val pieces = arguments.map {
        case sql: Sql => sql
        case other => Text(other.toString)
      }
      val texts = context.parts.map(Text)
      Joined(texts.head +: pieces.zip(texts.tail).flatMap { case (a, b) => Seq(a, b) })
    }
  }

  private def oneSmaller(all: Seq[Sql]): LazyList[Seq[Sql]] =
    all.indices.to(LazyList).flatMap(i => all(i).smaller.map(all.updated(i, _)))
}
