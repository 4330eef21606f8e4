package org.apache.spark.sql.accel.plan

import org.apache.spark.sql.accel.{AccelConf, Spelling}
import org.apache.spark.sql.accel.Spelling.fold
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.plan.rewrite.DisabledRewrites
import org.apache.spark.sql.accel.translate.functions.Functions
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.internal.SQLConf

/** The operators, functions and rewrites that a session has turned off by name. */
private final class DisabledNames(conf: SQLConf) {
  import DisabledNames._

  private val operators = conf.getConf(AccelConf.DisabledOperators).map { name =>
    val plain = fold(name).stripPrefix("accel").stripSuffix("exec")
    if (!Operators.exists(fold(_) == plain)) Spelling.warn("operator", name, Operators)
    plain
  }

  /** The disabled functions, under the names that the engine knows them by. */
  val functions: Seq[String] = conf.getConf(AccelConf.DisabledFunctions).flatMap { name =>
    val meant = Functions.named(fold(name))
    if (meant.isEmpty) Spelling.warn("function", name, Functions.names)
    meant
  }

  val rewrites = new DisabledRewrites(conf)

  /** Why Spark must run `op`, if the operator or a rewrite that it needs is disabled. */
  def reason(op: SparkPlan): Option[String] = operatorReason(op).orElse(rewrites.fallbackReason(op))

  private def operatorReason(op: SparkPlan): Option[String] =
    if (operators.isEmpty) None
    else {
      namesOf(op).find(name => operators.contains(fold(name))).map { name =>
        s"the operator $name is disabled by ${AccelConf.DisabledOperators.key}"
      }
    }
}

private object DisabledNames {

  /** The valid operator names: those in `docs/functions.md`, and those that EXPLAIN shows. */
  val Operators: Seq[String] = """
    BatchScan BroadcastExchange BroadcastHashJoin BroadcastNestedLoopJoin CartesianProduct Coalesce
    CollectLimit EmptyRelation Exchange Expand FileSourceScan Filter Generate GlobalLimit
    HashAggregate LocalLimit LocalTableScan MergeRows ObjectHashAggregate Project Range Sample Scan
    ShuffledHashJoin ShuffleExchange Sort SortAggregate SortMergeJoin TableWrite
    TakeOrderedAndProject Union Window WindowGroupLimit WriteFiles
    CollectMetrics EventTimeWatermark MergingSessions UpdatingSessions
    ArrowEvalPython FlatMapGroupsInArrow FlatMapGroupsInPandas InMemoryTableScan MapInArrow
    MapInPandas PythonMapInArrow
  """.trim.split("\\s+").toSeq

  /** The names that disable `op`: its class name, and its name in EXPLAIN with Accel off or on. */
  private def namesOf(op: SparkPlan): Seq[String] = {
    val shown = op.nodeName.takeWhile(_.isLetter)
    val native = AccelExec.rename(shown).stripPrefix("Accel")
    Seq(op.getClass.getSimpleName.stripSuffix("Exec"), shown, native)
  }
}
