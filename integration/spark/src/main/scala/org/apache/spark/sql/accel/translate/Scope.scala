package org.apache.spark.sql.accel.translate

import scala.collection.compat._
import scala.collection.mutable
import scala.jdk.CollectionConverters._

import io.substrait.proto.{FunctionArgument, FunctionOption, SortField, Expression => Rex}
import io.substrait.proto.SortField.SortDirection

import org.apache.spark.sql.accel.Guard
import org.apache.spark.sql.accel.boundary.{Literals, Types}
import org.apache.spark.sql.accel.shim.Expressions.Variable
import org.apache.spark.sql.accel.table.{CountRows, TableFormats}
import org.apache.spark.sql.accel.translate.functions.{
  Call,
  CsvReadingFunctions,
  FunctionNames,
  Functions,
  JsonTupleRows,
  VersionFunctions
}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateExpression,
  ImperativeAggregate
}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.objects.InvokeLike
import org.apache.spark.sql.execution.{ScalarSubquery => Subquery}
import org.apache.spark.sql.types.{ArrayType, BooleanType, DataType}

/**
 * Translates Spark expressions that read the columns `input`.
 *
 * An expression with no translation need not keep its whole operator on Spark. It becomes a host
 * expression: the sidecar sends its argument columns to the JVM, and Spark evaluates it there.
 *
 * @param offset the position of the first `input` column among the relation's input columns, which
 *   is not 0 for the right side of a join
 * @param lambdas the parameters of the enclosing lambda functions
 * @param interpreted true if Spark is certain to evaluate these expressions with its interpreter
 *   (`eval`) and not with generated code. The two differ in a few results and errors.
 * @param common the subexpressions that Spark evaluates only once for each row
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

  /** This scope, for expressions that Spark evaluates with its interpreter. */
  def interpreting: Scope = new Scope(writer, input, offset, lambdas, interpreted = true)

  /** The scope for a function's arguments. Spark interprets those of an `ImperativeAggregate`. */
  def ofArguments(function: Expression): Scope = function match {
    case call: AggregateExpression => ofArguments(call.aggregateFunction)
    case _: ImperativeAggregate => interpreting
    case _ => this
  }

  /** This scope, for a list of expressions among which Spark eliminates common subexpressions. */
  def sharing(all: => Seq[Expression]): Scope =
    new Scope(writer, input, offset, lambdas, interpreted, new CommonSubexpressions(all))

  /**
   * Translates `e`. The smallest subexpressions that have no translation become host expressions.
   */
  def expression(e: Expression): Translated[Rex] = e match {
    case column: AttributeReference =>
      val ordinal = columns.indexOf(column.exprId)
      lambdas
        .reference(column)
        .orElse(Option.when(ordinal >= 0)(field(offset + ordinal)))
        .toRight(s"the column ${column.name} is not among the operator's input columns")
    case lambda: LambdaFunction =>
      lambdas.translate(lambda, new Scope(writer, input, offset, _, interpreted))
    case value: Literal => constant(value)
    case Alias(child, _) => expression(child)
    case tag: TaggingExpression => expression(tag.child)
    case TableFormats.Rewritten(equivalent) => expression(equivalent)
    case _ if !interpreted && isInterpreted(e) => interpreting.expression(e)
    case _ => Guard.linked(translated(e)).left.flatMap(hostCall(e, _))
  }

  def expressions(all: Seq[Expression]): Translated[Seq[Rex]] = each(all)(expression)

  /**
   * Translates a filter's condition, with its conjuncts in the order in which Spark evaluates them.
   */
  def condition(e: Expression): Translated[Rex] = {
    // FilterExec (GeneratePredicateHelper) evaluates IS NOT NULL of a computed value after the
    // other conjuncts. So `6 / x IS NOT NULL AND x <> 0` never divides by zero.
    val (late, early) = conjuncts(e).partition {
      case IsNotNull(child) => !child.isInstanceOf[Attribute]
      case _ => false
    }
    expression(if (late.isEmpty || !e.deterministic) e else (early ++ late).reduce(And))
  }

  def sortFields(order: Seq[SortOrder]): Translated[Seq[SortField]] =
    each(order)(key => expression(key.child).map(sortField(_, key)))

  /**
   * A call of a boolean function that is not in Spark's plan, such as the equality of join keys.
   */
  def predicate(name: String, left: Rex, right: Rex): Translated[Rex] =
    call(name, Seq(left, right), BooleanType, Nil)

  /** The conjunction of one or more conditions. */
  def allOf(conditions: Seq[Rex]): Translated[Rex] =
    if (conditions.size == 1) Right(conditions.head)
    else allOf(conditions.init).flatMap(predicate("and", _, conditions.last))

  /**
   * Translates a literal. A value that is too large for the plan stays in the JVM and becomes a
   * call of `host_value`, with which the sidecar fetches it once.
   */
  private def constant(value: Literal): Translated[Rex] =
    if (writer.constants.admits(value)) literal(value.value, value.dataType)
    else
      call("host_value", Nil, value.dataType, Seq("site" -> writer.constantSite(value).toString))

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
    // Levenshtein.eval treats a null threshold as 0. Where it is not certain that Spark interprets
    // the call, SparkOnlyCalls leaves the operator to Spark.
    case distance @ Levenshtein(_, _, Some(threshold)) if interpreted && threshold.nullable =>
      translated(distance.copy(threshold = Some(Coalesce(Seq(threshold, Literal(0))))))
    // ArrayRepeat.eval skips the element if the count is null.
    case repeat @ ArrayRepeat(_, count) if interpreted && count.nullable && count.deterministic =>
      val known = repeat.copy(right = KnownNotNull(count))
      ifThen(Seq(IsNull(count) -> Literal(null, e.dataType)), known)
    case ShortCircuits(explicit) => expression(explicit)
    case In(value, list) if list.nonEmpty => in(value, expressions(list))
    case InSet(value, set) if set.nonEmpty => in(value, each(set)(literal(_, value.dataType)))
    case SparkOnlyCalls(reason) => Left(reason)
    case UncheckedIndex(array, index) if !interpreted =>
      translated(e.withNewChildren(Seq(array, UncheckedIndex.asGenerated(index))))
    case Variable(value) => expression(value)
    case CountRows(metric) =>
      call("count_rows", Nil, BooleanType, Seq("metric" -> writer.counter(metric)))
    case _ =>
      for {
        described <- Functions.describe(e)
        arguments <- expressions(described.arguments)
        // The call site lets Spark evaluate the call on the same arguments. A call such as rand()
        // gets none, because only the engine holds the state of its generator.
        host = Option.when(described.repeatable)(site(described.overArguments))
        // Concat.doGenCode skips the arguments after the first null, but Concat.eval evaluates them
        // all, and so raises their errors. InvokeLike differs in the same way.
        all = if (interpreted) evaluatesAll(e) else VersionFunctions.generatesAllArguments(e)
        eager = Option.when(all)("evaluate" -> "all")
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
   * Makes `e` a host expression, or fails if it cannot be one. `reason` says why `e` is not native.
   *
   * The arguments of the call are the columns that `e` reads, and its common subexpressions, so
   * that those are still computed only once. Equal expressions share one call site, so that the
   * engine also asks Spark for them only once.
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
      case Variable(value) => value
    }
    // If the function of `e` has a translation, then the failure was in one of its arguments. The
    // message then names the function too, since Spark evaluates the whole call.
    def fullReason =
      if (Functions.describe(e).isLeft) reason
      else s"${FunctionNames.unsupported(e)} here, because $reason"
    for {
      _ <- refuseIf(!canBeHostExpression(e), reason)
      _ <- Types.struct(reads.values.map(_.dataType).toSeq)
      arguments <- expressions(reads.values.toSeq)
      site = writer.sharedSite(asRun(overArguments).canonicalized)(asRun(resolved))
      options = Seq("site" -> site.toString, "reason" -> fullReason) ++
        FunctionNames.sqlName(e).map("name" -> _)
      result <- call("host", arguments, e.dataType, options)
    } yield result
  }

  private def site(call: => Expression) = "site" -> writer.site(asRun(call)).toString

  /** The expression that Spark evaluates at a call site: interpreted, if plain Spark's would be. */
  private def asRun(call: Expression) =
    if (interpreted) Interpreted(call) else CsvReadingFunctions.serializable(call)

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

  private def isInterpreted(e: Expression): Boolean = e match {
    case JsonTupleRows(children) => isInterpreted(JsonTuple(children))
    case _ => e.isInstanceOf[CodegenFallback]
  }

  private def evaluatesAll(e: Expression): Boolean =
    e.isInstanceOf[InvokeLike] || e.isInstanceOf[Concat] && !e.dataType.isInstanceOf[ArrayType]

  /**
   * Whether Spark can evaluate `e` from its argument columns alone, outside its own operator, and
   * get the same results on any rows and in any order.
   */
  private def canBeHostExpression(e: Expression): Boolean = e.deterministic && !e.exists {
    case _: AttributeReference | _: Subquery => false
    case _: Unevaluable | _: PlanExpression[_] | SparkOnlyCalls(_) => true
    case _ => false
  }
}
