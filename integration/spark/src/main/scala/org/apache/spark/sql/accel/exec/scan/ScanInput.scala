package org.apache.spark.sql.accel.exec.scan

import scala.collection.compat._

import io.accel.proto.{Split, Input => InputProto}
import org.apache.hadoop.fs.FSDataInputStream
import org.apache.hadoop.util.functional.FutureIO

import org.apache.spark.{Partition, SparkException, TaskContext}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.Literals
import org.apache.spark.sql.accel.exec.fragment.{Columns, Input, TaskInput}
import org.apache.spark.sql.accel.exec.metrics.{NativeMetrics, ScanMetrics}
import org.apache.spark.sql.accel.runtime.ScanFiles
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, JoinedRow, Literal}
import org.apache.spark.sql.execution.{FileSourceScanExec, SQLExecution}
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.metric.SQLMetrics
import org.apache.spark.sql.types.{DataType, LongType}
import org.apache.spark.util.SerializableConfiguration

/**
 * The input of a native scan: the file splits that Spark has listed, pruned and packed into tasks.
 *
 * @param files Spark's own scan, which reads any split that the sidecar hands back
 * @param constants the types of the partition columns, followed by those of the metadata columns
 * @param metadata for each metadata column, the function that computes its value from a split
 * @param hadoopConf the configuration for opening remote files, or None if every file is local
 */
private[exec] final class ScanInput(
    files: RDD[InternalRow],
    columns: Columns,
    constants: Seq[DataType],
    metadata: Seq[PartitionedFile => Any],
    hadoopConf: Option[Broadcast[SerializableConfiguration]])
    extends Input {
  override def rdd: Option[RDD[_]] = Some(files)

  override def forTask(partition: Partition, context: TaskContext): TaskInput = {
    val splits = partition.asInstanceOf[FilePartition].files
    val input = InputProto.newBuilder()
    splits.foreach(file => input.addSplits(describe(file)))
    def read(i: Int) =
      columns.source(files.compute(FilePartition(partition.index, Array(splits(i))), context))
    val counts = context.taskMetrics().inputMetrics
    // Spark's FileScanRDD overwrites the task's bytes read when the task ends. Completion listeners
    // run in reverse order, so this one adds the sidecar's bytes after that.
    var bytes = 0L
    context.addTaskCompletionListener[Unit](_ => counts.incBytesRead(bytes))
    TaskInput(
      input = Some(input.build()),
      files = Some(ScanFiles(read, i => open(splits(i)))),
      totals = Map(
        NativeMetrics.BytesRead.sidecarName -> (bytes += _),
        ScanMetrics.ScannedRows.sidecarName -> (counts.incRecordsRead(_)))
    )
  }

  /** Opens a file for random reads. Passing its length saves an object store a metadata request. */
  private def open(file: PartitionedFile): FSDataInputStream = {
    val path = file.toPath
    val builder = path.getFileSystem(hadoopConf.get.value.value).openFile(path)
    builder.opt("fs.option.openfile.length", file.fileSize.toString)
    builder.opt("fs.option.openfile.read.policy", "random")
    FutureIO.awaitFuture(builder.build())
  }

  private def describe(file: PartitionedFile): Split = {
    val split = Split.newBuilder().setUri(file.urlEncodedPath)
    split.setStart(file.start).setLength(file.length).setFileSize(file.fileSize)
    if (ScanInput.isLocal(file)) split.setLocalPath(file.pathUri.getPath)
    val described = InternalRow.fromSeq(metadata.map(of => Literal(of(file)).value))
    val values = new JoinedRow(file.partitionValues, described)
    for ((dataType, i) <- constants.zipWithIndex) {
      val value = if (values.isNullAt(i)) null else values.get(i, dataType)
      Literals
        .toProto(value, dataType)
        .fold(why => throw SparkException.internalError(why), split.addConstants)
    }
    split.build()
  }
}

private[exec] object ScanInput {

  /** Spark's own scan of the same splits. It may have one extra column, the row index. */
  def reader(scan: FileSourceScanExec): FileSourceScanExec =
    scan.relation.sparkSession.withActive(withRowIndex(withFallbackFormat(scan)))

  def apply(scan: FileSourceScanExec, reader: FileSourceScanExec): ScanInput = {
    val session = scan.relation.sparkSession
    val sc = session.sparkContext
    val files = reader.inputRDD
    for ((name, metric) <- scan.driverMetrics) metric.set(reader.driverMetrics(name).value)
    val execution = sc.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sc, execution, scan.driverMetrics.values.toSeq)

    val allLocal = files.partitions.forall(_.asInstanceOf[FilePartition].files.forall(isLocal))
    val hadoopConf = Option.unless(allLocal) {
      val conf = session.sessionState.newHadoopConfWithOptions(scan.relation.options)
      sc.broadcast(new SerializableConfiguration(new CompactConfiguration(conf)))
    }
    val constants = scan.output.drop(scan.requiredSchema.size).map(_.dataType)
    val extractors = scan.relation.fileFormat.fileConstantMetadataExtractors
    val metadata = scan.fileConstantMetadataColumns.map(column => extractors(column.name))
    new ScanInput(files, Columns.of(reader), constants, metadata, hadoopConf)
  }

  private def withFallbackFormat(scan: FileSourceScanExec): FileSourceScanExec = {
    val format = new FallbackParquetFormat(scan.relation.fileFormat)
    scan.copy(relation = scan.relation.copy(fileFormat = format)(scan.relation.sparkSession))
  }

  /**
   * Adds the row index after the scan's stored columns, unless the scan already reads it. The
   * sidecar may hand a split to Spark's reader midway, and uses the index to skip the rows that it
   * has already read.
   */
  private def withRowIndex(scan: FileSourceScanExec): FileSourceScanExec = {
    val index = AttributeReference(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME, LongType)()
    val stored = scan.requiredSchema
    if (stored.fieldNames.contains(index.name)) scan
    else {
      scan.copy(
        output = scan.output.patch(stored.size, Seq(index), 0),
        requiredSchema = stored.add(index.name, LongType))
    }
  }

  private def isLocal(file: PartitionedFile): Boolean = file.urlEncodedPath.startsWith("file:")
}
