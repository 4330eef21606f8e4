package org.apache.spark.sql.accel.shim

import org.apache.spark.SparkException
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.JoinType
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, PythonMapInArrow}
import org.apache.spark.sql.execution.{LocalTableScanExec, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike
import org.apache.spark.sql.types.DataType

/** Stands in for the parts of plans that Spark 4.0 added or renamed. */
private[accel] object PlanNodes {

  /** Where adaptive execution finds that a subtree has no rows, Spark 3.5 plans an empty table. */
  def isEmptyRelation(op: SparkPlan): Boolean = op match {
    case table: LocalTableScanExec => table.rows.isEmpty
    case _ => false
  }

  def isMapInArrow(node: LogicalPlan): Boolean = node.isInstanceOf[PythonMapInArrow]

  def isSingleJoin(joinType: JoinType): Boolean = false

  def isVariantStruct(dataType: DataType): Boolean = false

  /** A node that Spark's write command accepts in place of its `WriteFilesExec`. */
  trait WriteFilesNode extends UnaryExecNode {
    def original: SparkPlan

    /**
     * The command calls `executeWrite` on its child only if this method finds a `WriteFilesExec`
     * (see `V1WritesUtils.getWriteFilesOpt`), so the search also visits the replaced operator.
     */
    override def collectFirst[B](pf: PartialFunction[SparkPlan, B]): Option[B] =
      pf.lift(this).orElse(original.collectFirst(pf))

    override protected def doExecute(): RDD[InternalRow] =
      throw SparkException.internalError(s"$nodeName runs only as part of a write command.")
  }

  /** A node that adaptive execution accepts in place of a `ShuffleExchangeExec`. */
  abstract class ShuffleNode extends ShuffleExchangeLike {
    def dependencyId: Int
  }
}
