package org.apache.spark.sql.accel.plan

import scala.collection.compat._
import scala.jdk.CollectionConverters._

import org.apache.spark.SparkContext
import org.apache.spark.sql.accel.profile.Profiler
import org.apache.spark.sql.accel.shim.Moved.Dataset
import org.apache.spark.sql.accel.shim.PlanNodes
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.{CacheManager, QueryExecution, SQLExecution}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.columnar.CachedRDDBuilder
import org.apache.spark.sql.execution.command.ExecutedCommandExec
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec

/**
 * Finds out whether the result of the query that this thread is planning is only collected, or is
 * kept with its partitions.
 *
 * The plan does not say: `df.collect()`, `df.cache()` and PySpark's `df.rdd` all have the same
 * plan, and adaptive execution hides a V2 write from the rules that plan its input. The only sign
 * is which method of Spark asked for the plan, so this object looks for that method on the call
 * stack.
 */
private object ResultUse {
  private val Adaptive = classOf[AdaptiveSparkPlanExec].getName
  private val Execution = classOf[QueryExecution].getName
  private val DatasetClass = classOf[Dataset[_]].getName
  private val KeepingClasses =
    Set(classOf[CacheManager], classOf[ExecutedCommandExec], classOf[V2CommandExec]).map(_.getName)

  /**
   * Whether the result's partitions are kept, as files, a cache or an RDD. Accel's profiler runs a
   * query as an RDD, but should show the plan of a collect. So under the profiler this is true only
   * while a cache is being filled.
   */
  def keepsPartitions: Boolean = StackWalker.getInstance().walk[Boolean] { stack =>
    val (frames, allFrames) = stack.iterator.asScala.duplicate
    lazy val isInside = allFrames.map(_.getClassName).toSet
    frames.flatMap(f => keeps(f.getClassName, f.getMethodName)).nextOption().contains(true) &&
    (!isInside(Profiler.getClass.getName) || isInside(classOf[CachedRDDBuilder].getName))
  }

  /** Whether the user cannot tell how the rows of the running query are divided among tasks. */
  def hidesPartitions(sc: SparkContext): Boolean = onlyCollects(sc) && !keepsPartitions

  /**
   * Whether the running query only collects its rows. A command may run queries of its own, so this
   * checks the outermost execution as well.
   */
  private def onlyCollects(sc: SparkContext): Boolean =
    Seq(SQLExecution.EXECUTION_ID_KEY, SQLExecution.EXECUTION_ROOT_ID_KEY).forall { key =>
      Option(sc.getLocalProperty(key))
        .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
        .exists(query => !showsPartitions(query.analyzed))
    }

  private def showsPartitions(query: LogicalPlan): Boolean = !query.deterministic || query.exists {
    case _: Command | _: Sample | _: MapPartitions | _: MapInPandas => true
    case _: MapPartitionsInR | _: MapPartitionsInRWithArrow => true
    case _: RebalancePartitions | _: RepartitionByExpression => true
    case sort: Sort => !sort.global
    case node => PlanNodes.isMapInArrow(node)
  }

  /**
   * Whether this method, when found on the call stack, means that the result's partitions are kept
   * (as files, a cache or an RDD) or only collected. None if it implies neither.
   */
  private def keeps(owner: String, method: String): Option[Boolean] = (owner, method) match {
    case (Adaptive, "executeCollect" | "executeTake" | "executeTail" | "doExecuteBroadcast") =>
      Some(false)
    case (Adaptive, "doExecute" | "doExecuteColumnar" | "finalPhysicalPlan") => Some(true)
    // Without adaptive execution, the whole plan is made when the first caller asks for it.
    case (Execution, "toRdd") | (DatasetClass, "checkpoint" | "withNewRDDExecutionId") => Some(true)
    case _ => Option.when(KeepingClasses(owner))(true)
  }
}
