package org.apache.spark.sql.accel.exec.scan

import java.net.URI
import java.nio.ByteBuffer

import io.accel.proto.Split
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.boundary.{Literals, Source}
import org.apache.spark.sql.accel.exec.fragment.Columns
import org.apache.spark.sql.accel.runtime.{OpenFile, Packed, ScanSplit}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{JoinedRow, Literal}
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.SerializableConfiguration

/** The rows that a table format has deleted from the files of a [[FileScan]]. It runs in tasks. */
private[accel] trait FileDeletes extends Serializable {

  /** Says in `split` whether the file has a bitmap of rows, and what that means. */
  def describe(file: PartitionedFile, split: Split.Builder): Unit

  def load(file: PartitionedFile, conf: Configuration): ByteBuffer
}

/**
 * The files of a [[RelationScan]].
 *
 * @param scan Spark's own scan, which reads any split that the sidecar hands back
 * @param constants the types of the partition columns, followed by those of the metadata columns
 * @param metadata for each metadata column, the function that computes its value from a split
 */
private[accel] final case class ListedFiles(
    scan: Packed[RDD[InternalRow]],
    columns: Columns,
    constants: Seq[DataType],
    metadata: Seq[PartitionedFile => Any]) {
  def rdd: RDD[InternalRow] = scan.value
}

/**
 * Lists the splits of a task of a [[RelationScan]].
 *
 * @param hadoopConf the configuration for opening files, or None if the JVM opens none
 */
private[accel] class FileSplits(
    files: ListedFiles,
    deletes: Option[FileDeletes],
    hadoopConf: Option[Broadcast[SerializableConfiguration]])
    extends ((Partition, TaskContext) => IndexedSeq[ScanSplit])
    with Serializable {

  override def apply(partition: Partition, context: TaskContext): IndexedSeq[ScanSplit] =
    partition.asInstanceOf[FilePartition].files.toVector.map(splitOf(_, partition.index, context))

  protected def splitOf(file: PartitionedFile, partition: Int, context: TaskContext): ScanSplit =
    new FileSplit(file, partition, context)

  protected def conf: Configuration = hadoopConf.get.value.value

  protected class FileSplit(file: PartitionedFile, partition: Int, context: TaskContext)
      extends ScanSplit {
    override def describe: Split = {
      val split = Split.newBuilder().setUri(file.urlEncodedPath)
      split.setStart(file.start).setLength(file.length).setFileSize(file.fileSize)
      if (FileSplits.isLocal(file)) split.setLocalPath(file.pathUri.getPath)
      val described = InternalRow.fromSeq(files.metadata.map(of => Literal(of(file)).value))
      val values = new JoinedRow(file.partitionValues, described)
      for ((dataType, i) <- files.constants.zipWithIndex) {
        val value = if (values.isNullAt(i)) null else values.get(i, dataType)
        split.addConstants(Literals.ofSupportedType(value, dataType))
      }
      deletes.foreach(_.describe(file, split))
      split.build()
    }

    override def read(): Source = rowsOf(file)

    protected def rowsOf(part: PartitionedFile): Source =
      files.columns.source(files.rdd.compute(FilePartition(partition, Array(part)), context))

    override def open(): OpenFile =
      new HadoopFile(file.toPath.getFileSystem(conf), file.toPath, file.fileSize)

    override def marks(): ByteBuffer = deletes.get.load(file, conf)
  }
}

private object FileSplits {
  def isLocal(file: PartitionedFile): Boolean = file.urlEncodedPath.startsWith("file:")

  val pathOf: String => Path = uri => new Path(new URI(uri))
}
