package org.apache.spark.sql.accel.table.iceberg

import scala.collection.mutable

import org.apache.spark.sql.accel.table.TableWriteExec
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.write.{BatchWrite, Write, WriterCommitMessage}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.V2ExistingTableWriteExec

/**
 * Has Iceberg commit the files of a `TableWrite`, or delete them if anything fails.
 *
 * @param name the name of Spark's own node, such as AppendData, which EXPLAIN goes on showing
 */
final case class IcebergCommitExec(
    query: SparkPlan,
    refreshCache: () => Unit,
    write: Write,
    name: String,
    merge: Option[MergeCounts])
    extends V2ExistingTableWriteExec {
  override def nodeName: String = name
  override def stringArgs: Iterator[Any] = Iterator(query, write)

  override protected def writeWithV2(batch: BatchWrite): Seq[InternalRow] = {
    val byTask = mutable.TreeMap.empty[Int, WriterCommitMessage]
    def messages = byTask.synchronized(byTask.values.toArray)
    try {
      TableWriteExec.run(query)((task, message) => byTask.synchronized(byTask(task) = message))
      merge.fold(batch.commit(messages))(_.commit(batch, messages, query))
      Nil
    } catch {
      case failure: Throwable =>
        try batch.abort(messages)
        catch {
          case another: Throwable =>
            failure.addSuppressed(another)
            throw QueryExecutionErrors.writingJobFailedError(failure)
        }
        throw failure
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(query = newChild)
}
