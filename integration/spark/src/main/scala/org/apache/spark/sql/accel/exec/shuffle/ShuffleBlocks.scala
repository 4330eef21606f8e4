package org.apache.spark.sql.accel.exec.shuffle

import java.io.{BufferedInputStream, IOException, InputStream}

import scala.collection.compat._

import com.google.common.io.CountingInputStream
import io.accel.proto.{Input => InputProto}

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.network.buffer.FileSegmentManagedBuffer
import org.apache.spark.shuffle.{FetchFailedException, ShuffleReadMetricsReporter}
import org.apache.spark.sql.accel.exec.fragment.TaskInput
import org.apache.spark.sql.accel.exec.metrics.NativeMetrics
import org.apache.spark.sql.accel.frame.{FrameCipher, FrameReader, FrameSlice}
import org.apache.spark.sql.accel.shim.ShuffleFiles
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.storage._

/**
 * Finds the shuffle blocks of one reduce task. The sidecar reads this executor's blocks directly
 * from their files, and Spark fetches the other executors' blocks.
 *
 * The sidecar knows a block by the index of the map task that wrote it. If the block turns out to
 * be unreadable, Spark needs that index to run the map task again.
 */
private[exec] final class ShuffleBlocks(
    shuffleId: Int,
    slice: ShuffleSlice,
    columns: Seq[DataType],
    context: TaskContext,
    metrics: ShuffleReadMetricsReporter)
    extends ReduceInput {
  private val env = SparkEnv.get

  /** The non-empty blocks that one map task wrote for this reduce task, in partition order. */
  private final class MapOutput(
      val address: BlockManagerId,
      val index: Int,
      val blocks: Seq[(ShuffleBlockId, Long)]) {
    def first: ShuffleBlockId = blocks.head._1
    def all: BlockId =
      ShuffleBlockBatchId(shuffleId, first.mapId, first.reduceId, blocks.last._1.reduceId + 1)
  }

  private val outputs: Seq[MapOutput] = env.mapOutputTracker
    .getMapSizesByExecutorId(
      shuffleId,
      slice.startMap,
      slice.endMap,
      slice.startReducer,
      slice.endReducer)
    .flatMap { case (address, blocks) =>
      blocks.groupBy(_._3).map { case (index, ofMapper) =>
        val sized = ofMapper.map { case (id, size, _) => id.asInstanceOf[ShuffleBlockId] -> size }
        new MapOutput(address, index, sized.toSeq)
      }
    }
    .toSeq
    .sortBy(_.index)

  private val (local, remote) =
    outputs.partition(_.address.executorId == env.blockManager.executorId)

  override def batches(types: Seq[DataType]): Iterator[ColumnarBatch] = {
    val cipher = FrameCipher.forShuffle()
    var open = InputStream.nullInputStream()
    context.addTaskCompletionListener[Unit](_ => open.close())
    streams().flatMap { case (output, leastBytes, in) =>
      open = in
      val counted = new CountingInputStream(new BufferedInputStream(in))
      val batches = Iterator.continually {
        val batch = reading(output)(FrameReader.read(counted, types, cipher))
        batch.foreach(rows => metrics.incRecordsRead(rows.numRows().toLong))
        if (batch.isEmpty) {
          in.close()
          if (counted.getCount < leastBytes)
            throw failure(output, "the shuffle block is truncated", null)
        }
        batch
      }
      batches.takeWhile(_.isDefined).map(_.get)
    }
  }

  /** Opens the blocks one by one. Each comes with the fewest bytes that it must yield. */
  private def streams(): Iterator[(MapOutput, Long, InputStream)] = {
    val stored = local.iterator.map { output =>
      val segment = locate(output)
      metrics.incLocalBlocksFetched(1)
      metrics.incLocalBytesRead(share(segment.getLength))
      (output, segment.getLength, reading(output)(segment.createInputStream()))
    }
    // A fetched block's reported size may be an estimate. All we know is that it is not empty.
    val byIndex = remote.map(output => output.index.toLong -> output).toMap
    def fetched = fetch(remote).map { case (index, stream) => (byIndex(index), 1L, stream) }
    val whole = if (remote.isEmpty) stored else stored ++ fetched
    slice.rows.fold(whole) { rows =>
      whole.map { case (output, _, in) =>
        (output, 1L, new FrameSlice(in, rows.from, rows.until, columns, FrameCipher.forShuffle()))
      }
    }
  }

  private def share(bytes: Long): Long = slice.rows.fold(bytes)(_.share(bytes))

  override def taskInput: TaskInput = {
    // This JVM cuts a range of rows from its block, and so sends even a local one as if fetched.
    val (direct, sent) = if (slice.rows.isEmpty) (local, remote) else (Nil, outputs)
    def send() =
      if (slice.rows.isEmpty) fetch(remote)
      else streams().map { case (output, _, in) => output.index.toLong -> in }
    val input = InputProto.newBuilder().setRemoteBlocks(sent.nonEmpty)
    var localBytes = 0L
    for (output <- direct; segment = locate(output)) {
      val block = input.addBlocksBuilder().setId(output.index.toLong)
      block.setPath(segment.getFile.getAbsolutePath)
      block.setOffset(segment.getOffset).setLength(segment.getLength)
      localBytes += segment.getLength
    }
    metrics.incLocalBlocksFetched(direct.size.toLong)
    metrics.incLocalBytesRead(localBytes)
    input.setTotalBytes(localBytes + share(sent.flatMap(_.blocks).map(_._2).sum))
    TaskInput(
      input = Some(input.build()),
      frames = Option.when(sent.nonEmpty)(() => send()),
      fetchFailure = Some((block, why) => failure(outputs.find(_.index == block).get, why, null)),
      totals = Map(NativeMetrics.Rows.sidecarName -> metrics.incRecordsRead)
    )
  }

  private def locate(output: MapOutput): FileSegmentManagedBuffer =
    reading(output)(ShuffleFiles.locate(output.all))

  private def reading[T](output: MapOutput)(read: => T): T =
    try read
    catch { case e: IOException => throw failure(output, e.toString, e) }

  private def failure(output: MapOutput, why: String, cause: Throwable) = {
    val block = output.first
    new FetchFailedException(
      output.address,
      shuffleId,
      block.mapId,
      output.index,
      block.reduceId,
      why,
      cause)
  }

  private def fetch(remote: Seq[MapOutput]): Iterator[(Long, InputStream)] = {
    val byAddress = remote.groupBy(_.address).iterator.map { case (address, outputs) =>
      address -> outputs.flatMap(o =>
        o.blocks.map { case (id, size) => (id: BlockId, size, o.index) })
    }
    val indexOf = remote.map(output => output.first.mapId -> output.index.toLong).toMap
    ShuffleFiles.fetch(byAddress, context, metrics)(new TruncationDetector(_)).map {
      case (id: ShuffleBlockBatchId, stream) => indexOf(id.mapId) -> stream
      case (id, stream) => indexOf(id.asInstanceOf[ShuffleBlockId].mapId) -> stream
    }
  }
}
