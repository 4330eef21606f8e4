package org.apache.spark.sql.accel.search

import org.json4s.JString
import org.json4s.jackson.JsonMethods

import org.apache.spark.sql.accel.shim.PlanNodes
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.util.quoteIfNeeded

/** Finds the columns and struct fields in which a search index could look up a filter's constants. */
private[accel] object SearchedColumns extends PredicateHelper {

  /** Their SQL, each as a string literal of Python. A table format's own columns are left out. */
  def of(filter: Expression): Seq[String] = splitConjunctivePredicates(filter)
    .flatMap(searched)
    .distinct
    .filterNot(_.startsWith("__"))
    .map(name => JsonMethods.compact(JString(name)))

  private def searched(condition: Expression): Seq[String] = condition match {
    case Or(left, right) =>
      val sides = Seq(left, right).map(searched)
      if (sides.exists(_.isEmpty)) Nil else sides.flatten
    case Equality(_: Literal, tested) => indexable(tested)
    case _: EqualTo | _: EqualNullSafe | _: In | _: InSet | _: LikeAny | _: LikeAll |
        _: StringPredicate | _: Like | _: RLike if condition.children.tail.forall(_.foldable) =>
      indexable(condition.children.head)
    case _ => Nil
  }

  private def indexable(tested: Expression): Seq[String] = tested match {
    case Lower(text) => indexable(text)
    case _ => name(tested).filter(_ => IndexedTable.isSupported(tested.dataType)).toSeq
  }

  private def name(e: Expression): Option[String] = e match {
    case column: Attribute => Some(quoteIfNeeded(column.name))
    case field: GetStructField if !PlanNodes.isVariantStruct(field.child.dataType) =>
      name(field.child).map(parent => s"$parent.${quoteIfNeeded(field.extractFieldName)}")
    case _ => None
  }
}
