package org.apache.spark.sql.accel.translate.functions

import scala.jdk.CollectionConverters._
import scala.util.Try

import io.accel.proto.VariantPath
import org.json4s.{JArray, JInt, JString}
import org.json4s.jackson.JsonMethods.compact

import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.accel.translate.{refuseIf, Rels, Translated}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.variant._
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.execution.datasources.VariantMetadata
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.VariantVal

/** The functions of VARIANT values. */
private[accel] object VariantFunctions extends FunctionTable {
  private type Utils = VariantExpressionEvalUtils.type

  private val NegativeScales =
    s"${SQLConf.LEGACY_ALLOW_NEGATIVE_SCALE_OF_DECIMAL_ENABLED.key} is true"

  override lazy val entries: Seq[Entry[_]] =
    Seq(true -> "", false -> "try_").flatMap { case (strict, prefix) =>
      Seq[Entry[_]](
        // The later arguments matter only to documents that the engine leaves to Spark.
        static[Utils]("parseJson", s"${prefix}parse_json")
          .when(_.arguments(2) == Literal(strict), "it is not known whether it may fail")
          .arguments(_.arguments.take(1)),
        reading(plain[VariantGet](s"${prefix}variant_get"))(constantPath)
          .when(_.failOnError == strict, "it is not known whether it may fail")
          .ignoring("failOnError"),
        // The cast of a VARIANT fails on a value of the wrong type outside ANSI mode too.
        reading(plain[Cast](s"${prefix}variant_get"))(_ => Some("$"))
          .when(e => isCast(e) && (e.evalMode != EvalMode.TRY) == strict, "it has no VARIANT")
          .ignoring("evalMode")
      )
    } ++ Seq(
      static[Utils]("isVariantNull", "is_variant_null"),
      plain[VariantExplodeRows]("variant_explode"))

  /** Matches a call of `variant_explode`, and gives an expression for the array of its rows. */
  object Exploded {
    def unapply(generator: Expression): Option[Expression] =
      Some(generator).collect { case VariantExplode(child) => VariantExplodeRows(child) }
  }

  /** Describes a field of the struct that Spark's `PushVariantIntoScan` reads in a VARIANT's place. */
  def pushedPath(field: StructField): Translated[VariantPath] = {
    val wanted = VariantMetadata.fromMetadata(field.metadata)
    val known = VariantMetadata(wanted.path, wanted.failOnError, wanted.timeZoneId)
    for {
      _ <- refuseIf(
        wanted != known,
        "a scan that defers the errors of variant_get is not supported")
      _ <- refuseIf(
        allowsNegativeScales(field.dataType),
        s"reading a decimal from a VARIANT is not supported when $NegativeScales")
      path <- steps(wanted.path).toRight(s"the path ${wanted.path} into a VARIANT is not valid")
    } yield {
      val zone = ("timezone" -> wanted.timeZoneId) +: Zones.namedBy(Literal(wanted.timeZoneId))
      VariantPath
        .newBuilder()
        .setPath(path)
        .setStrict(wanted.failOnError)
        .putAllOptions(zone.toMap.asJava)
        .build()
    }
  }

  private def isCast(e: Cast) = Variants.unapply(e.child.dataType) && !Variants.unapply(e.dataType)

  private def constantPath(e: VariantGet): Option[String] =
    Some(e.path).collect { case Literal(path, _) if path != null => path.toString }

  private def reading[T <: TimeZoneAwareExpression](entry: Entry[T])(path: T => Option[String]) =
    entry
      .when(path(_).flatMap(steps).isDefined, "its path is not a valid constant")
      .when(e => !allowsNegativeScales(e.dataType), NegativeScales)
      .arguments(_.children.take(1))
      .options { e =>
        val names = Rels.allFields(e.dataType).map(field => JString(field.name))
        Seq("path" -> path(e).flatMap(steps).get, "names" -> compact(JArray(names.toList))) ++
          Zones.of(e)
      }

  private def allowsNegativeScales(result: DataType): Boolean =
    SQLConf.get.allowNegativeScaleOfDecimalEnabled &&
      result.existsRecursively(_.isInstanceOf[DecimalType])

  /** A path as the engine takes it: `$.a[0]` becomes `["a",0]`. A huge index makes the parser throw. */
  private def steps(path: String): Option[String] =
    Try(VariantPathParser.parse(path)).toOption.flatten.map { parsed =>
      compact(JArray(parsed.toList.map {
        case ObjectExtraction(key) => JString(key)
        case ArrayExtraction(index) => JInt(index)
      }))
    }
}

/**
 * The generator `variant_explode` as a scalar expression, which returns the generated rows as an
 * array of structs. See `JsonTupleRows`.
 */
private[translate] final case class VariantExplodeRows(child: Expression) extends UnaryExpression {
  override def dataType: DataType = VariantExplode(child).dataType
  override def prettyName: String = "variant_explode"

  override protected def nullSafeEval(value: Any): Any = {
    val rows = VariantExplode.variantExplode(value.asInstanceOf[VariantVal], isNull = false)
    new GenericArrayData(rows.toArray[Any])
  }

  /** This is no `CodegenFallback`, since Spark generates code for the generator's argument. */
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val (array, generator) = (classOf[GenericArrayData].getName, classOf[VariantExplode].getName)
    defineCodeGen(ctx, ev, value => s"new $array($generator.variantExplode($value, false))")
  }

  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}
