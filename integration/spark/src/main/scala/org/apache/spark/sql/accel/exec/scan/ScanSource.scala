package org.apache.spark.sql.accel.exec.scan

import com.google.protobuf.Message
import org.apache.hadoop.fs.Path

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.{CoalescedRDDPartition, RDD}
import org.apache.spark.sql.accel.exec.scan.text.TextFileScan
import org.apache.spark.sql.accel.runtime.ScanSplit
import org.apache.spark.sql.accel.search.IndexSite
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.{CoalesceExec, FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.types.StructType

/**
 * All that Accel knows about a scan of files, whatever kind of table they belong to. Other code
 * matches a scan with `case ScanSource(source)`, and not by its class.
 */
private[accel] trait ScanSource {

  /** What the engine reads, or the reason why Spark must run the scan. */
  def describe: Translated[ScanDescription]

  /** Lists the splits. The scan's subqueries, such as those that prune partitions, have run. */
  def start(): StartedScan

  /** The size of the files, as far as planning can know it. */
  def sizeInBytes: BigInt

  /** About how much of a file's bytes the scan must read for its columns. */
  def shareRead: Double = 1

  /** Conditions that a filter above applies too, and by which the scan may thus skip data. */
  def dataFilters: Seq[Expression] = Nil

  /** Whether a condition other than a null check chooses the files. */
  def isSelective: Boolean

  /** Whether a missing or a corrupt file is skipped, so that a retry may read other rows. */
  def maySkipFiles: Boolean = false

  /** The metrics that the driver sets as it lists the files. */
  def driverMetrics: Map[String, SQLMetric]

  /** The table's folder, if the scan's name does not tell which table it reads. */
  def folder: Option[Path] = None

  /** Where the table may have a search index, if it can have one. */
  def indexSite: Option[IndexSite] = None

  /** The same scan with a further column for each of `InputFileFormat.Calls`, if it can have them. */
  def withInputFile(columns: Seq[Attribute]): Option[SparkPlan] = None
}

private[accel] object ScanSource {
  def unapply(op: SparkPlan): Option[ScanSource] =
    if (op.children.nonEmpty) None
    else {
      TableFormats
        .first(_.source(op))
        .orElse(Some(op).collect { case files: FileSourceScanExec =>
          TextFileScan.of(files).getOrElse(new FileScan(files))
        })
    }
}

/**
 * What the engine reads for a scan.
 *
 * @param schema the columns that it reads from the files, under their names there, and then the
 *   columns that are constant in each split
 * @param options a `ParquetScan` or a `TextScan`
 * @param columns an attribute for each of those
 * @param results computes the scan's output from `columns`, if the two differ
 */
private[accel] final case class ScanDescription(
    schema: StructType,
    options: Message,
    columns: Seq[Attribute],
    results: Option[Seq[Expression]] = None)

/**
 * A scan whose files have been listed and packed into tasks.
 *
 * @param rdd has a partition for each task
 * @param splits lists the splits of such a partition. It runs in the task.
 * @param onSpark Spark's plan for the same rows in the same partitions
 */
private[accel] final case class StartedScan(
    rdd: RDD[_],
    splits: (Partition, TaskContext) => IndexedSeq[ScanSplit],
    onSpark: SparkPlan) {

  /**
   * The same scan with up to `most` neighbouring partitions in each task. There are whole rounds of
   * tasks, and at least two. If that saves no task, see [[EvenTasks]]. A scan whose partitions prefer
   * certain hosts is left as it is.
   */
  def combined(most: Int): StartedScan = {
    val (cores, partitions) = (rdd.context.defaultParallelism, rdd.partitions)
    val tasks = cores * ((partitions.length - 1) / (most * cores) + 1).max(2)
    if (partitions.exists(rdd.preferredLocations(_).nonEmpty)) this
    else if (most == 1 || tasks >= partitions.length) EvenTasks.of(this).getOrElse(this)
    else {
      val ofOne = splits
      val ofRun = (run: Partition, context: TaskContext) =>
        run.asInstanceOf[CoalescedRDDPartition].parents.flatMap(ofOne(_, context)).toVector
      StartedScan(rdd.coalesce(tasks)(null), ofRun, CoalesceExec(tasks, onSpark))
    }
  }
}
