package org.apache.spark.sql.accel.runtime

import java.io.{InputStream, IOException}
import java.nio.ByteBuffer

import scala.jdk.CollectionConverters._

import io.accel.proto.{HeavyBlock, Settings, Split, Task}

import org.apache.spark.sql.accel.boundary.{RegionVector, Source}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The plan of the native part of a task. All the tasks of a stage share it.
 *
 * Each method that runs it takes a function that supplies the task's inputs, and calls that
 * function when execution starts. Execution ends when its output is exhausted, when it is closed,
 * or when its task ends.
 *
 * @param plan a serialized `substrait.Plan`
 * @param output the column types of the plan's root; only `batches` needs them
 * @param sites Spark's expression for each call site, which the JVM evaluates for a host expression
 *   or to reproduce an error. Site n is `sites(n - 1)`. Its argument i is a nullable
 *   `BoundReference(i)`, or may remain a literal.
 * @param metrics the metrics to update during the run, by node id and then by the sidecar's name
 * @param counters the metrics that calls of `count_rows` add to, in whichever node, by their names
 */
final case class Fragment(
    plan: Array[Byte],
    settings: Settings,
    output: Seq[DataType],
    sites: IndexedSeq[Expression] = IndexedSeq.empty,
    metrics: Map[Int, Map[String, SQLMetric]] = Map.empty,
    failureOptions: FailureOptions = FailureOptions(),
    counters: Map[String, SQLMetric] = Map.empty) {

  /** Runs the fragment, and yields its rows. A batch is valid until the next call of `hasNext`. */
  def batches(task: () => FragmentTask): Results[ColumnarBatch] =
    new Attempt(this, task)((output, region) =>
      output.getBatchesList.asScala.iterator
        .filter(_.getRows > 0)
        .map(RegionVector.batch(region, _, this.output)))

  /** Runs a fragment that ends in a broadcast, and yields byte arrays of whole frames. */
  def frames(task: () => FragmentTask): Results[Array[Byte]] =
    new Attempt(this, task)((output, region) =>
      Iterator.single(region.read(0, output.getFrameBytes)).filter(_.nonEmpty))

  /** Runs a fragment that ends in a shuffle. The sidecar writes the file `Task.shuffle_file`. */
  def writeShuffle(task: () => FragmentTask): Outcome = {
    val results = new Attempt(this, task)((_, _) => Iterator.empty)
    results.foreach(identity)
    results.outcome
  }
}

/**
 * The inputs of a fragment in one task. The maps are by node id, and are used on the task's thread.
 *
 * @param task the inputs that the sidecar reads by itself; [[Run]] fills in `spill_dirs`
 * @param adapters the output of Spark operators. Each is opened when the sidecar first asks for it.
 * @param frames a broadcast, or the shuffle blocks that `task` does not list, as block ids and
 *   their bytes. Each is opened on demand, and opened again to rewind. [[Run]] closes the streams.
 * @param fetchFailure builds the `FetchFailedException` for a node, a block id and a message
 */
final case class FragmentTask(
    task: Task,
    adapters: Map[Int, () => Source] = Map.empty,
    frames: Map[Int, () => Iterator[(Long, InputStream)]] = Map.empty,
    scans: Map[Int, IndexedSeq[ScanSplit]] = Map.empty,
    fetchFailure: (Int, Long, String) => Throwable = (_, _, why) => new IOException(why))

/** One split of a native scan, and what the JVM can do for it. [[Run]] closes what it opens. */
trait ScanSplit {
  def describe: Split

  /**
   * Reads the split with the source's own reader. The result has all of the scan's columns, and
   * each row's index in its file; see `sparkReader` in the engine's package `scan`.
   */
  def read(): Source

  /** Prepares to read the split's file, without waiting for its storage. */
  def open(): OpenFile

  /** The split's bitmap of rows, if it has one, as `MarksRequest` describes it. */
  def marks(): ByteBuffer

  /** Asks the file system about the split's entry in a search index, if its table has one. */
  def entry: Option[IndexEntry] = None
}

/** The answer to an `EntryRequest`, and a way to read the entry. */
final case class IndexEntry(size: Long, fileVersion: String, open: () => OpenFile)

/** A split of a text file. `InputRequest` and `CallRequest` describe these methods. */
trait TextSplit extends ScanSplit {
  def resume(from: Long): Source
  def lines(): Source
  def parser: Expression
}

/** A file whose bytes the JVM reads for the sidecar. */
trait OpenFile extends AutoCloseable {

  /** Several threads may call this at once. */
  def read(offset: Long, length: Int): Array[Byte]
}

/** A running fragment's output. */
trait Results[T] extends Iterator[T] with AutoCloseable {

  /**
   * The fragment's final metrics, available once `hasNext` is false. A broadcast's row count is the
   * metric `output_rows` of its node.
   */
  def outcome: Outcome
}

/**
 * The final metrics of a finished fragment, by node id and name. `partitionLengths` and
 * `heavyBlocks` are empty unless the fragment wrote a shuffle.
 */
final case class Outcome(
    partitionLengths: Array[Long],
    heavyBlocks: Seq[HeavyBlock],
    metrics: Map[Int, Map[String, Long]]) {
  def metric(node: Int, name: String): Long = metrics.get(node).flatMap(_.get(name)).getOrElse(0L)
}
