package org.apache.spark.sql.accel.translate

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import io.substrait.proto.{FunctionArgument, FunctionOption, SortField, Expression => Rex}
import io.substrait.proto.SortField.SortDirection

import org.apache.spark.sql.accel.VersionSupport
import org.apache.spark.sql.accel.boundary.{Literals, Types}
import org.apache.spark.sql.accel.translate.functions.{Call, Functions}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateExpression,
  ImperativeAggregate
}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.execution.{ScalarSubquery => Subquery}
import org.apache.spark.sql.types.{ArrayType, BooleanType, DataType}

/**
 * Translates expressions over the columns `input`.
 *
 * @param offset the position of the first of those columns in the relation's input
 * @param interpreted whether they are part of a call that Spark generates no code for
 * @param common the subexpressions that Spark evaluates once for all the expressions of a list
 */
private[translate] final class Scope(
    writer: PlanWriter,
    input: Seq[Attribute],
    offset: Int = 0,
    lambdas: Lambdas = Lambdas(),
    interpreted: Boolean = false,
    common: CommonSubexpressions = new CommonSubexpressions(Nil)) {
  import Scope._

  private val columns = AttributeSeq(input)

  /** The scope of expressions that Spark's interpreter evaluates. */
  def interpreting: Scope = new Scope(writer, input, offset, lambdas, interpreted = true)

  /** The scope of a function's arguments. An imperative aggregate interprets them. */
  def ofArguments(function: Expression): Scope = function match {
    case call: AggregateExpression => ofArguments(call.aggregateFunction)
    case _: ImperativeAggregate => interpreting
    case _ => this
  }

  /** The scope of expressions that Spark generates code for together. */
  def sharing(all: => Seq[Expression]): Scope =
    new Scope(writer, input, offset, lambdas, interpreted, new CommonSubexpressions(all))

  /** Spark's own evaluation stands in for the smallest part of `e` that has no translation. */
  def expression(e: Expression): Translated[Rex] = e match {
    case column: AttributeReference =>
      val ordinal = columns.indexOf(column.exprId)
      lambdas
        .reference(column)
        .orElse(Option.when(ordinal >= 0)(field(offset + ordinal)))
        .toRight(s"the column $column is not in the input")
    case lambda: LambdaFunction =>
      lambdas.translate(lambda, new Scope(writer, input, offset, _, interpreted))
    case value: Literal => constant(value)
    case Alias(child, _) => expression(child)
    case tag: TaggingExpression => expression(tag.child)
    case _: CodegenFallback if !interpreted => interpreting.expression(e)
    case _ => translated(e).left.flatMap(hostCall(e, _))
  }

  def expressions(all: Seq[Expression]): Translated[Seq[Rex]] = each(all)(expression)

  /** A condition whose conjuncts run in the order in which Spark's filter would run them. */
  def condition(e: Expression): Translated[Rex] = {
    // FilterExec tests computed values for null last, so other conjuncts shield them from errors.
    val (late, early) = conjuncts(e).partition {
      case IsNotNull(child) => !child.isInstanceOf[Attribute]
      case _ => false
    }
    expression(if (late.isEmpty || !e.deterministic) e else (early ++ late).reduce(And))
  }

  def sortFields(order: Seq[SortOrder]): Translated[Seq[SortField]] =
    each(order)(key => expression(key.child).map(sortField(_, key)))

  /** A boolean call that stands for no expression of Spark's. */
  def predicate(name: String, left: Rex, right: Rex): Translated[Rex] =
    call(name, Seq(left, right), BooleanType, Nil)

  /** The conjunction of one or more conditions. */
  def allOf(conditions: Seq[Rex]): Translated[Rex] =
    if (conditions.size == 1) Right(conditions.head)
    else allOf(conditions.init).flatMap(predicate("and", _, conditions.last))

  /** A value that is too large for the plan stays with the task, which hands it over once. */
  private def constant(value: Literal): Translated[Rex] =
    if (writer.constants.admits(value)) literal(value.value, value.dataType)
    else
      call(
        "host_value",
        Nil,
        value.dataType,
        Seq("site" -> writer.sharedSite(value)(value).toString))

  private def translated(e: Expression): Translated[Rex] = e match {
    case subquery: Subquery => constant(writer.valueOf(subquery))
    case GetStructField(subquery: Subquery, ordinal, _) =>
      constant(Literal(GetStructField(writer.valueOf(subquery), ordinal).eval(), e.dataType))
    case If(test, ifTrue, ifFalse) => ifThen(Seq(test -> ifTrue), ifFalse)
    case CaseWhen(branches, otherwise) =>
      ifThen(branches, otherwise.getOrElse(Literal(null, e.dataType)))
    case Empty2Null(text) =>
      ifThen(Seq(Not(EqualTo(text, Literal(""))) -> text), Literal(null, e.dataType))
    case keys: TransformKeys if keys.deterministic => translated(Lambdas.fromArrays(keys))
    // Levenshtein.eval unboxes a null threshold to 0, where its generated code gives null.
    case distance @ Levenshtein(_, _, Some(most)) if interpreted && most.nullable =>
      translated(distance.copy(threshold = Some(Coalesce(Seq(most, Literal(0))))))
    case Skips(explicit) => expression(explicit)
    case In(value, list) if list.nonEmpty => in(value, expressions(list))
    case InSet(value, set) if set.nonEmpty => in(value, each(set)(literal(_, value.dataType)))
    case Quirks(reason) => Left(reason)
    case variable: VariableReference => expression(variable.varDef.currentValue)
    case _ =>
      for {
        described <- Functions.describe(e)
        arguments <- expressions(described.arguments)
        // Only the engine can tell the next value of a call that is not deterministic.
        host = Option.when(described.repeatable)(site(described.overArguments))
        // Generated code stops at the first null of a concat, and the interpreter does not.
        eager = Option.when(interpreted && joinsTexts(e))("evaluate" -> "all")
        result <- call(described.name, arguments, e.dataType, host ++: eager ++: described.options)
      } yield result
  }

  private def ifThen(branches: Seq[(Expression, Expression)], otherwise: Expression) =
    for {
      tests <- expressions(branches.map(_._1))
      results <- expressions(branches.map(_._2))
      last <- expression(otherwise)
    } yield {
      val ifThen = Rex.IfThen.newBuilder().setElse(last)
      tests.lazyZip(results).foreach(ifThen.addIfsBuilder().setIf(_).setThen(_))
      Rex.newBuilder().setIfThen(ifThen).build()
    }

  private def in(value: Expression, list: Translated[Seq[Rex]]) =
    for (needle <- expression(value); options <- list) yield {
      val in = Rex.SingularOrList.newBuilder().setValue(needle).addAllOptions(options.asJava)
      Rex.newBuilder().setSingularOrList(in).build()
    }

  /**
   * Spark evaluates `e` on its columns, and on the values of the parts that it has in common with
   * other expressions, so that those are computed once. Equal expressions get one site, which lets
   * the engine ask for them once too.
   */
  private def hostCall(e: Expression, reason: String): Translated[Rex] = {
    val reads = mutable.LinkedHashMap.empty[Expression, Expression]
    def bind(part: Expression): Expression =
      if (part.isInstanceOf[AttributeReference] || (part ne e) && common.contains(part)) {
        reads.getOrElseUpdate(part.canonicalized, part)
        Call.argument(reads.keys.toSeq.indexOf(part.canonicalized), part)
      } else part.mapChildren(bind)
    val overArguments = bind(e)
    def resolved = overArguments.transformUp {
      case subquery: Subquery => writer.valueOf(subquery)
      case variable: VariableReference => variable.varDef.currentValue
    }
    for {
      _ <- refuseIf(!standsAlone(e), reason)
      _ <- Types.struct(reads.values.map(_.dataType).toSeq)
      arguments <- expressions(reads.values.toSeq)
      site = writer.sharedSite(asRun(overArguments).canonicalized)(asRun(resolved))
      options = Seq("site" -> site.toString, "name" -> Functions.label(e))
      result <- call(
        "host",
        arguments,
        e.dataType,
        options ++ VersionSupport.obstacle(e).map("reason" -> _))
    } yield result
  }

  private def site(call: => Expression) = "site" -> writer.site(asRun(call)).toString

  private def asRun(call: Expression) = if (interpreted) Interpreted(call) else call

  private def call(
      name: String,
      arguments: Seq[Rex],
      result: DataType,
      options: Seq[(String, String)]): Translated[Rex] =
    Types.toProto(result).map { outputType =>
      val function = Rex.ScalarFunction
        .newBuilder()
        .setFunctionReference(writer.anchor(name))
        .addAllArguments(functionArguments(arguments))
        .addAllOptions(functionOptions(options))
        .setOutputType(outputType)
      Rex.newBuilder().setScalarFunction(function).build()
    }
}

private[translate] object Scope extends PredicateHelper {

  def conjuncts(e: Expression): Seq[Expression] = splitConjunctivePredicates(e)

  def field(ordinal: Int): Rex = {
    val reference = Rex.FieldReference.newBuilder()
    reference.setRootReference(Rex.FieldReference.RootReference.getDefaultInstance)
    reference.getDirectReferenceBuilder.getStructFieldBuilder.setField(ordinal)
    Rex.newBuilder().setSelection(reference).build()
  }

  def long(value: Long): Rex =
    Rex.newBuilder().setLiteral(Rex.Literal.newBuilder().setI64(value)).build()

  def sortField(key: Rex, order: SortOrder): SortField = {
    val direction = (order.direction, order.nullOrdering) match {
      case (Ascending, NullsFirst) => SortDirection.SORT_DIRECTION_ASC_NULLS_FIRST
      case (Ascending, NullsLast) => SortDirection.SORT_DIRECTION_ASC_NULLS_LAST
      case (Descending, NullsFirst) => SortDirection.SORT_DIRECTION_DESC_NULLS_FIRST
      case (Descending, NullsLast) => SortDirection.SORT_DIRECTION_DESC_NULLS_LAST
    }
    SortField.newBuilder().setExpr(key).setDirection(direction).build()
  }

  def functionArguments(values: Seq[Rex]): java.util.List[FunctionArgument] =
    values.map(FunctionArgument.newBuilder().setValue(_).build()).asJava

  def functionOptions(options: Seq[(String, String)]): java.util.List[FunctionOption] =
    options.map { case (name, value) =>
      FunctionOption.newBuilder().setName(name).addPreference(value).build()
    }.asJava

  private def literal(value: Any, dataType: DataType): Translated[Rex] =
    Literals.toProto(value, dataType).map(Rex.newBuilder().setLiteral(_).build())

  private def joinsTexts(e: Expression): Boolean =
    e.isInstanceOf[Concat] && !e.dataType.isInstanceOf[ArrayType]

  /** Whether Spark can evaluate `e` from its columns alone, on any rows and in any order. */
  private def standsAlone(e: Expression): Boolean = e.deterministic && !e.exists {
    case _: AttributeReference | _: Subquery => false
    case _: Unevaluable | _: PlanExpression[_] | Quirks(_) => true
    case _ => false
  }
}
