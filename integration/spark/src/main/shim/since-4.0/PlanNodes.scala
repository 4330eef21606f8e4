package org.apache.spark.sql.accel.shim

import org.apache.spark.sql.catalyst.plans.{JoinType, LeftSingle}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, MapInArrow}
import org.apache.spark.sql.execution.{EmptyRelationExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.{VariantMetadata, WriteFilesExecBase}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike
import org.apache.spark.sql.types.DataType

/** The parts of plans that Spark 4.0 added or renamed. */
private[accel] object PlanNodes {
  def isEmptyRelation(op: SparkPlan): Boolean = op.isInstanceOf[EmptyRelationExec]

  def isMapInArrow(node: LogicalPlan): Boolean = node.isInstanceOf[MapInArrow]

  /** Whether this is the join of a scalar subquery, which fails if a row has two matches. */
  def isSingleJoin(joinType: JoinType): Boolean = joinType == LeftSingle

  /** Whether this struct stands for the fields that a scan extracts from a VARIANT column. */
  def isVariantStruct(dataType: DataType): Boolean = VariantMetadata.isVariantStruct(dataType)

  /** A node that Spark's write command accepts in place of its `WriteFilesExec`. */
  type WriteFilesNode = WriteFilesExecBase

  /** A node that adaptive execution accepts in place of a `ShuffleExchangeExec`. */
  abstract class ShuffleNode extends ShuffleExchangeLike {
    def dependencyId: Int

    override def shuffleId: Int = dependencyId
  }
}
