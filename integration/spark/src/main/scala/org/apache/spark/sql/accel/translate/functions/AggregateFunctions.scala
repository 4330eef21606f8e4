package org.apache.spark.sql.accel.translate.functions

import scala.reflect.ClassTag

import org.apache.spark.sql.accel.exec.PackedPercentile
import org.apache.spark.sql.accel.shim.Fields
import org.apache.spark.sql.accel.translate.functions.Behaviours._
import org.apache.spark.sql.accel.translate.functions.OrderDependence._
import org.apache.spark.sql.catalyst.expressions.{Divide, Expression, Literal}
import org.apache.spark.sql.catalyst.expressions.Cast.toSQLExpr
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.HyperLogLogPlusPlusHelper
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DecimalType, DoubleType, FloatType}

/**
 * The aggregate functions, one line each. A line names Spark's class, the engine's function (in
 * expr/aggregates/builtin) and, optionally, an `OrderDependence`. `AggregateEntry` has the other
 * things that a line can declare.
 */
private[functions] object AggregateFunctions extends FunctionTable {
  override val aggregates: Seq[AggregateEntry[_ <: AggregateFunction]] = Seq(
    aggregate[Sum]("sum", Independent).incidentalIf(_.dataType == DoubleType),
    aggregate[Average]("avg", Independent)
      .incidentalIf(_.dataType == DoubleType)
      .when(e => !hasLongScale(e) || DecimalRounding.isUsual, Entry.UnknownBehaviour),
    aggregate[Count]("count", Independent),
    aggregate[Min]("min", Independent),
    aggregate[Max]("max", Independent),
    aggregate[MinBy]("min_by", AmongTies),
    aggregate[MaxBy]("max_by", AmongTies),
    aggregate[BitAndAgg]("bit_and", Independent),
    aggregate[BitOrAgg]("bit_or", Independent),
    aggregate[BitXorAgg]("bit_xor", Independent),
    moment[VariancePop]("var_pop"),
    moment[VarianceSamp]("var_samp"),
    moment[StddevPop]("stddev_pop"),
    moment[StddevSamp]("stddev_samp"),
    moment[RegrReplacement]("regr_replacement"),
    moment[Skewness]("skewness"),
    moment[Kurtosis]("kurtosis"),
    moment[CovPopulation]("covar_pop"),
    moment[CovSample]("covar_samp"),
    moment[Corr]("corr").following(ConstantCorrelation),
    moment[RegrSXY]("regr_sxy"),
    moment[RegrR2]("regr_r2").following(Determination),
    moment[RegrSlope]("regr_slope").following(LineOfPairs),
    moment[RegrIntercept]("regr_intercept").following(LineOfPairs),
    aggregate[CollectList]("collect_list").listOfInput,
    aggregate[CollectSet]("collect_set", ElementOrder)
      .following(SetOrder)
      .following(SetOfFloats, ofFloats),
    aggregate[Mode]("mode")
      .incidentalIf(Fields.of(_).exists { case (name, value) =>
        name == "reverseOpt" && value != None
      })
      .following(CountedNaNs, ofFloats)
      .following(ModeOfZeros, ofFloats),
    percentile[Percentile],
    percentile[PackedPercentile].option("packed", _ => true),
    aggregate[ApproximatePercentile]("approx_percentile", Incidental),
    aggregate[HyperLogLogPlusPlus]("approx_count_distinct", Incidental)
      .ignoring("relativeSD")
      .options(biasTables),
    aggregate[PivotFirst]("pivot_first", Incidental)
      .when(
        f => f.aggBufferAttributes.size == f.pivotColumnValues.size,
        "a pivot value is repeated")
      .ignoring("pivotColumnValues")
      .arguments(f => f.children ++ f.pivotColumnValues.map(Literal(_, f.pivotColumn.dataType))),
    aggregate[BloomFilterAggregate]("bloom_filter_agg", Incidental)
      .arguments(cappedSizes)
      .following(BloomFormat),
    aggregate[First]("first").incidentalIfFilter(selectsOneRow),
    aggregate[Last]("last")
  )

  val entries: Seq[Entry[_]] = aggregates.map(_.entry)

  private def moment[T <: DeclarativeAggregate: ClassTag](name: String): AggregateEntry[T] =
    aggregate[T](name, Incidental).options(divisionMode).following(EmptyMoments)

  private def percentile[T <: PercentileBase: ClassTag]: AggregateEntry[T] =
    aggregate[T]("percentile", Incidental)
      .following(Interpolation)
      .following(CountedNaNs, ofFloats)
      .option("frequency", percentile => toSQLExpr(percentile.frequencyExpression))

  /** With a shorter scale, rounding twice changes an average only of over 10^13 rows. */
  private def hasLongScale(average: Average): Boolean = average.dataType match {
    case decimal: DecimalType => decimal.scale > 25
    case _ => false
  }

  private def ofFloats(function: AggregateFunction): Boolean =
    Seq(FloatType, DoubleType).contains(function.children.head.dataType)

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
