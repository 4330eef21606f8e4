package org.apache.spark.sql.accel.plan

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.exec.NativeShuffle
import org.apache.spark.sql.accel.plan.KeyFlow.Origin
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, Statistics}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{QueryStageExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanLike
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.internal.SQLConf

/**
 * Thins the large side of a join before it is shuffled.
 *
 * Its shuffle is held back until a side that looks selective has run. If that came out small enough
 * to broadcast, adaptive execution then drops the held shuffle altogether. If it has few rows all
 * the same, its keys are broadcast to a semi join below the held shuffle, which hands them on to the
 * scan. That join is part of the stage's plan, so no other join can reuse the thinned rows.
 */
private final class JoinFilters(session: SparkSession) extends Rule[SparkPlan] {
  import JoinFilters._
  import Thinning._

  override def conf: SQLConf = session.sessionState.conf

  override def apply(plan: SparkPlan): SparkPlan = {
    lazy val bounds = plan.collect { case join: ShuffledJoin => KeyFlow.bounds(join) }.flatten
    lazy val shuffles = everyShuffle(plan)
    def thin(node: SparkPlan): SparkPlan = node match {
      case shuffle: ShuffleExchangeExec if isReady(shuffle.child) =>
        val own = bounds.filter(b => (b.target.shuffle eq shuffle) && isSource(b.source.shuffle))
        // Two thinned copies of a shuffle may cost more than the one that both joins would read.
        def isShared = shuffles.count(_.sameResult(shuffle)) > 1
        if (own.isEmpty || !isWorthThinning(shuffle, conf) || isShared) {
          shuffle
        } else if (own.exists(bound => goesFirst(bound.source.shuffle, shuffle))) {
          HeldShuffleExec(shuffle)
        } else filtered(shuffle, own)
      // Partition pruning finds its broadcast by comparing plans.
      case _: BroadcastExchangeExec if prunesPartitions(plan) => node
      case _ => node.mapChildren(thin)
    }
    if (isOn(conf) && bounds.nonEmpty && !isObserved(plan)) thin(plan) else plan
  }
}

private object JoinFilters {
  import Thinning._

  /** A table of so many keys takes about 100 MB of each executor's pool. */
  private val MostKeys = 4L << 20
  private val MostKeyBytes = 32L << 20

  /** A stored row takes some tens of bytes, so this leaves about ten rows to each key. */
  private val LeastBytesPerKey = 300

  private def filtered(shuffle: ShuffleExchangeExec, bounds: Seq[KeyFlow.Bound]): SparkPlan = {
    val mostKeys = (inputBytes(shuffle) / LeastBytesPerKey).min(MostKeys)
    val sources = bounds.collect {
      case KeyFlow.Bound(target, Origin(stage @ NativeShuffle(_), key)) =>
        (target.column, stage.asInstanceOf[ShuffleQueryStageExec], key)
    }
    val child = sources.distinctBy(_._2.id).foldLeft(shuffle.child) {
      case (rows, (column, stage, key))
          if stage.computeStats().exists(s => s.rowCount.exists(_ <= mostKeys) && fit(key, s)) =>
        byKeys(rows, column, stage.newReuseInstance(stage.id, stage.output), key)
      case (rows, _) => rows
    }
    shuffle.withNewChildren(Seq(child))
  }

  /** Whether the driver can collect the keys. */
  private def fit(key: Attribute, rows: Statistics): Boolean = {
    val fixedWidth = rows.rowCount.filter(_ => UnsafeRow.isFixedLength(key.dataType))
    val bytes = fixedWidth.fold(rows.sizeInBytes)(_ * key.dataType.defaultSize)
    val mostResult = SparkEnv.get.conf.get(config.MAX_RESULT_SIZE)
    bytes <= MostKeyBytes && (mostResult <= 0 || bytes <= mostResult / 4)
  }

  private def byKeys(
      rows: SparkPlan,
      column: Attribute,
      source: SparkPlan,
      key: Attribute): SparkPlan = {
    val keys = ProjectExec(Seq(Alias(key, key.name)()), source)
    val bound = BindReferences.bindReferences(HashJoin.rewriteKeyExpr(keys.output), keys.output)
    val broadcast = BroadcastExchangeExec(HashedRelationBroadcastMode(bound), keys)
    // Every stage needs a logical node. This one must not take the place of any in the query.
    broadcast.setLogicalLink(LocalRelation(keys.output))
    semiJoin(rows, column, broadcast, keys.output.head)
  }

  /** Whether adaptive execution would now start a shuffle of `plan`. */
  private def isReady(plan: SparkPlan): Boolean = !plan.exists {
    case stage: QueryStageExec => !stage.isMaterialized
    case _: Exchange | _: InMemoryTableScanLike => true
    case _ => false
  }

  /** Whether `target` is to wait for a selective `source`. No two can wait for each other. */
  private def goesFirst(source: SparkPlan, target: SparkPlan): Boolean =
    !isReady(source) && (!isSelective(target) || inputBytes(source) < inputBytes(target))
}
