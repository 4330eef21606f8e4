package org.apache.spark.sql.accel.translate

import io.substrait.proto.{Expression => Rex}
import io.substrait.proto.Type.Nullability

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}

/**
 * The parameters of the lambda functions that enclose an expression, innermost first.
 *
 * In a lambda's body, the parameters are replaced by attributes. A host expression inside the body
 * then receives a parameter in the same way as it receives an input column.
 */
private[translate] final case class Lambdas(parameters: List[Seq[Attribute]] = Nil) {

  /** The Substrait reference to `attribute`, if it is a parameter of an enclosing lambda. */
  def reference(attribute: Attribute): Option[Rex] =
    parameters.map(_.indexWhere(_.exprId == attribute.exprId)).zipWithIndex.collectFirst {
      case (index, stepsOut) if index >= 0 =>
        val reference = Rex.FieldReference.newBuilder()
        reference.getLambdaParameterReferenceBuilder.setStepsOut(stepsOut)
        reference.getDirectReferenceBuilder.getStructFieldBuilder.setField(index)
        Rex.newBuilder().setSelection(reference).build()
    }

  /** Translates a lambda nested in these. `scope` makes the scope for the lambda's body. */
  def translate(lambda: LambdaFunction, scope: Lambdas => Scope): Translated[Rex] = {
    val (own, body) = Lambdas.open(lambda)
    for {
      // The engine evaluates a lambda on the elements in a different order from Spark, so a call
      // such as rand(seed) would give each element a different value.
      _ <- refuseIf(
        !body.deterministic,
        "a lambda function that is not deterministic is not supported")
      types <- Types.struct(own.map(_.dataType))
      result <- scope(Lambdas(own :: parameters)).expression(body)
    } yield {
      val required = types.toBuilder.setNullability(Nullability.NULLABILITY_REQUIRED)
      val function = Rex.Lambda.newBuilder().setParameters(required).setBody(result)
      Rex.newBuilder().setLambda(function).build()
    }
  }
}

private[translate] object Lambdas {

  /**
   * Returns a lambda's parameters as attributes, and its body rewritten to use those attributes.
   */
  def open(lambda: LambdaFunction): (Seq[Attribute], Expression) = {
    val own = lambda.arguments.map(_.toAttribute)
    own -> lambda.function.transformUp { case variable: NamedLambdaVariable =>
      own.find(_.exprId == variable.exprId).getOrElse(variable)
    }
  }

  /**
   * Rewrites `transform_keys(m, f)` as `map_from_arrays(map_values(transform_values(m, f)),
   * map_values(m))`. When a native call fails, Spark evaluates it again on the argument values to
   * raise its own exception, which cannot be done if an argument is a lambda. After the rewrite, a
   * null or duplicate key fails in `map_from_arrays`, which has no lambda.
   */
  def fromArrays(e: TransformKeys): Expression =
    MapFromArrays(MapValues(TransformValues(e.argument, e.function)), MapValues(e.argument))
}
