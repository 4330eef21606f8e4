package org.apache.spark.sql.accel.translate.functions

import scala.reflect.ClassTag

import org.apache.spark.sql.accel.translate.functions.OrderDependence._
import org.apache.spark.sql.catalyst.expressions.{Divide, Expression, Literal}
import org.apache.spark.sql.catalyst.expressions.Cast.toSQLExpr
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.HyperLogLogPlusPlusHelper
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DoubleType

/**
 * The aggregate functions, one line each. A line names Spark's class, the engine's function (in
 * expr/aggregates/builtin) and, optionally, an `OrderDependence`. `AggregateEntry` has the other
 * things that a line can declare.
 */
private[translate] object AggregateFunctions extends FunctionTable {
  private val declarations: Seq[AggregateEntry[_ <: AggregateFunction]] = Seq(
    aggregate[Sum]("sum", Independent).incidentalIf(_.dataType == DoubleType),
    aggregate[Average]("avg", Independent).incidentalIf(_.dataType == DoubleType),
    aggregate[Count]("count", Independent),
    aggregate[Min]("min", Independent),
    aggregate[Max]("max", Independent),
    aggregate[MinBy]("min_by", AmongTies),
    aggregate[MaxBy]("max_by", AmongTies),
    aggregate[BitAndAgg]("bit_and", Independent),
    aggregate[BitOrAgg]("bit_or", Independent),
    aggregate[BitXorAgg]("bit_xor", Independent),
    aggregate[VariancePop]("var_pop", Incidental).options(divisionMode),
    aggregate[VarianceSamp]("var_samp", Incidental).options(divisionMode),
    aggregate[StddevPop]("stddev_pop", Incidental).options(divisionMode),
    aggregate[StddevSamp]("stddev_samp", Incidental).options(divisionMode),
    aggregate[RegrReplacement]("regr_replacement", Incidental),
    aggregate[Skewness]("skewness", Incidental).options(divisionMode),
    aggregate[Kurtosis]("kurtosis", Incidental).options(divisionMode),
    aggregate[CovPopulation]("covar_pop", Incidental),
    aggregate[CovSample]("covar_samp", Incidental),
    aggregate[Corr]("corr", Incidental).options(divisionMode),
    aggregate[CollectList]("collect_list").listOfInput,
    aggregate[ListAgg]("listagg").option("saves_keys", _.needSaveOrderValue),
    aggregate[CollectSet]("collect_set", ElementOrder),
    aggregate[Mode]("mode").incidentalIf(_.reverseOpt.isDefined),
    aggregate[Percentile]("percentile", Incidental)
      .option("frequency", percentile => toSQLExpr(percentile.frequencyExpression)),
    aggregate[ApproximatePercentile]("approx_percentile", Incidental),
    aggregate[HyperLogLogPlusPlus]("approx_count_distinct", Incidental)
      .ignoring("relativeSD")
      .options(biasTables),
    aggregate[PivotFirst]("pivot_first", Incidental)
      .ignoring("pivotColumnValues")
      .arguments(f => f.children ++ f.pivotColumnValues.map(Literal(_, f.pivotColumn.dataType))),
    aggregate[BloomFilterAggregate]("bloom_filter_agg", Incidental).arguments(cappedSizes),
    aggregate[First]("first").incidentalIfFilter(selectsOneRow),
    aggregate[Last]("last")
  )

  private val byClass: Map[Class[_], AggregateEntry[_ <: AggregateFunction]] =
    declarations.map(declaration => declaration.entry.key.owner -> declaration).toMap

  val entries: Seq[Entry[_]] = declarations.map(_.entry)

  def declarationOf(function: AggregateFunction): Option[AggregateEntry[_ <: AggregateFunction]] =
    byClass.get(function.getClass)

  private def aggregate[T <: AggregateFunction: ClassTag](
      name: String,
      dependence: OrderDependence = Full): AggregateEntry[T] =
    AggregateEntry[T](plain[T](name), _ => dependence)

  /**
   * Spark's `RewriteDistinctAggregates` writes `first(x) FILTER (WHERE gid = 0)` to fetch a value
   * from the only row of a group that has it, so there the order of the rows does not matter.
   */
  private def selectsOneRow(filter: Expression): Boolean = filter.references.exists(_.name == "gid")

  /**
   * The option that tells the engine whether a statistic's division by zero is an error. Spark
   * records that only in the `Divide` inside the function's `evaluateExpression`.
   */
  private def divisionMode(statistic: DeclarativeAggregate): Options =
    statistic.evaluateExpression.collectFirst { case division: Divide =>
      "mode" -> division.evalMode.toString
    }.toSeq

  /**
   * The options of `approx_count_distinct`: the precision of its HyperLogLog++ sketch, and Spark's
   * empirical tables for correcting the estimate at that precision.
   */
  private def biasTables(sketch: HyperLogLogPlusPlus): Options = {
    import HyperLogLogPlusPlusHelper._
    val bits = 31 - Integer.numberOfLeadingZeros(sketch.hllppHelper.numWords * REGISTERS_PER_WORD)
    Seq(
      "bits" -> bits.toString,
      "threshold" -> THRESHOLDS.lift(bits - 4).mkString,
      "estimates" -> RAW_ESTIMATE_DATA.lift(bits - 4).fold("")(_.mkString(",")),
      "biases" -> BIAS_DATA.lift(bits - 4).fold("")(_.mkString(","))
    )
  }

  /** `BloomFilterAggregate` limits the sizes that it is asked for by two of Spark's settings. */
  private def cappedSizes(bloom: BloomFilterAggregate): Seq[Expression] = {
    def capped(size: Expression, setting: String) = {
      val wanted = size.eval().asInstanceOf[Number].longValue
      Literal(math.min(wanted, SQLConf.get.getConfString(setting).toLong))
    }
    Seq(
      bloom.child,
      capped(bloom.estimatedNumItemsExpression, SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_ITEMS.key),
      capped(bloom.numBitsExpression, SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_BITS.key)
    )
  }
}
