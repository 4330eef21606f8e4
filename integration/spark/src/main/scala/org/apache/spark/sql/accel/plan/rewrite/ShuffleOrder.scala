package org.apache.spark.sql.accel.plan.rewrite

import java.util.{Collections, IdentityHashMap}

import org.apache.spark.sql.accel.plan.rewrite.JoinFilters._
import org.apache.spark.sql.accel.plan.rewrite.KeyLineage.Candidate
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.QueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.Exchange

/**
 * Decides which shuffles wait for the exchanges that may filter them.
 *
 * A shuffle with no filter of its own waits for any source. A selective one waits only for a source
 * that looks no larger. No shuffle waits for a source that depends on it, so some stage can always
 * run. The largest shuffles choose first.
 */
private final class ShuffleOrder(candidates: Seq[Candidate]) {
  import ShuffleOrder._

  /** The sources that each shuffle waits for. */
  private val awaited = new IdentityHashMap[SparkPlan, List[SparkPlan]]

  for {
    (candidate, size) <- candidates.map(c => c -> guessSize(c.target.exchange)).sortBy(-_._2)
    target = candidate.target.exchange
    source <- candidate.sources.map(_.exchange)
  } {
    def mayHelp = !isSelective(target) || guessSize(source) <= size
    if (!isReady(source) && mayHelp && !dependsOn(source, target)) {
      awaited.put(target, source :: awaited.getOrDefault(target, Nil))
    }
  }

  def waits(shuffle: SparkPlan): Boolean = awaited.containsKey(shuffle)

  /** Whether `plan` cannot finish before `shuffle`, since it reads it or waits for it. */
  private def dependsOn(plan: SparkPlan, shuffle: SparkPlan): Boolean = {
    val seen = Collections.newSetFromMap(new IdentityHashMap[SparkPlan, java.lang.Boolean])
    def reaches(node: SparkPlan): Boolean = (node eq shuffle) ||
      seen.add(node) && (node.children ++ awaited.getOrDefault(node, Nil)).exists(reaches)
    reaches(plan)
  }
}

private object ShuffleOrder {

  /** Whether every stage that `plan` reads has finished, so that a shuffle of `plan` can start. */
  def isReady(plan: SparkPlan): Boolean = !plan.exists {
    case stage: QueryStageExec => !stage.isMaterialized
    case _: Exchange | _: InMemoryTableScanExec => true
    case _ => false
  }

  /** The size of the output of `plan`, if each filter on any of its tables keeps a tenth. */
  private def guessSize(plan: SparkPlan): Double =
    inputBytes(plan).toDouble / math.pow(10, everyNode(plan).count(selects).toDouble)
}
