package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression}
import org.apache.spark.sql.execution.datasources._

/**
 * How the rows of a write are divided among files.
 *
 * @param columns the columns of the write's input
 * @param data those that are stored in the files
 * @param keys the partition values, and then the bucket's id. A file ends where one of them changes.
 * @param fileRows the most rows in a file
 */
private[accel] final case class WriteLayout(
    columns: Seq[Attribute],
    data: Seq[Attribute],
    keys: Seq[Expression],
    fileRows: Long)

private[accel] object WriteLayout {

  /** The layout as far as it is known during planning, before the write's job exists. */
  def apply(op: WriteFilesExec): WriteLayout = {
    val data = op.child.output.filterNot(AttributeSet(op.partitionColumns).contains)
    val buckets = V1WritesUtils.getWriterBucketSpec(op.bucketSpec, data, op.options)
    val keys = op.partitionColumns ++ buckets.map(_.bucketIdExpression)
    WriteLayout(op.child.output, data, keys, Long.MaxValue)
  }

  def apply(job: WriteJobDescription): WriteLayout = WriteLayout(
    job.allColumns,
    job.dataColumns,
    job.partitionColumns ++ job.bucketSpec.map(_.bucketIdExpression),
    if (job.maxRecordsPerFile > 0) job.maxRecordsPerFile else Long.MaxValue
  )
}
