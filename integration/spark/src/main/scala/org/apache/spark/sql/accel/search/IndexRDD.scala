package org.apache.spark.sql.accel.search

import scala.jdk.CollectionConverters._

import io.accel.proto.{Input, Split, Task}

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.accel.runtime.{Fragment, FragmentTask, ScanSplit}

/**
 * Has the engine index files, and stores the entries. It yields a text for each file: `Written`,
 * `UpToDate`, or why the file cannot be indexed. Kryo may be set to refuse a class of our own.
 *
 * @param tasks partitions of the table's scan, each with the splits whose files it is to index
 */
private final class IndexRDD(
    sc: SparkContext,
    @transient private val tasks: Seq[(Partition, Seq[Int])],
    fragment: Fragment,
    splitsOf: (Partition, TaskContext) => IndexedSeq[ScanSplit],
    entries: Entries)
    extends RDD[String](sc, Nil) {
  import IndexRDD._

  override protected def getPartitions: Array[Partition] =
    tasks.zipWithIndex.map { case ((ofScan, splits), i) => Files(i, ofScan, splits) }.toArray

  override def compute(partition: Partition, context: TaskContext): Iterator[String] = {
    val files = partition.asInstanceOf[Files]
    files.splits.iterator.map(splitsOf(files.ofScan, context)).map(entries.attach).map(index)
  }

  private def index(split: ScanSplit): String = {
    // Deleted rows are indexed too, since an older version of the table may have them.
    val whole = split.describe.toBuilder.setStart(0).setMarks(Split.Marks.MARKS_NONE)
    val input = Input.newBuilder().addSplits(whole.setLength(whole.getFileSize)).build()
    val task =
      FragmentTask(
        Task.newBuilder().putInputs(Node, input).build(),
        scans = Map(Node -> Vector(split)))
    val batches = fragment.batches(() => task)
    try {
      val parts = batches.flatMap(_.rowIterator().asScala)
      var outcome = if (parts.hasNext) Written else UpToDate
      if (outcome == Written) entries.folder.replace(entries.of(split.describe), entries.conf) {
        out =>
          for (part <- parts) {
            if (part.isNullAt(1)) out.write(part.getBinary(0))
            else outcome = s"${whole.getUri}: ${part.getUTF8String(1)}"
          }
          outcome == Written
      }
      outcome
    } finally batches.close()
  }
}

private object IndexRDD {

  /** The id of the fragment's only node. */
  val Node = 1

  val Written = "written"
  val UpToDate = "up to date"

  val Collect: Iterator[String] => Array[String] = _.toArray

  private final case class Files(index: Int, ofScan: Partition, splits: Seq[Int]) extends Partition
}
