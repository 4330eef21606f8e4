package org.apache.spark.sql.accel.table.iceberg

import org.apache.spark.sql.catalyst.plans.logical.MergeRows.Instruction
import org.apache.spark.sql.connector.write.{BatchWrite, WriterCommitMessage}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.SQLMetric

/** Before Spark 4.1, a MERGE counts nothing. */
final class MergeCounts extends Serializable {
  def of(clause: Instruction, hasSource: Boolean): Seq[SQLMetric] = Nil

  def commit(write: BatchWrite, messages: Array[WriterCommitMessage], plan: SparkPlan): Unit =
    write.commit(messages)
}
