package org.apache.spark.sql.accel.runtime

import java.nio.ByteBuffer
import java.util.concurrent.{Callable, ExecutionException, ExecutorService, Future}
import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.TaskContext
import org.apache.spark.util.{ThreadUtils, Utils}

/** A range of the file of a split. */
private final case class Piece(split: Int, offset: Long, length: Long) {
  def end: Long = offset + length
}

/**
 * Reads the remote files of one scan. The pieces that the scan expects are fetched in the
 * background, several at a time, so that the sidecar decodes some while others arrive.
 */
private final class RemoteReads(splits: IndexedSeq[ScanSplit]) extends AutoCloseable {
  import RemoteReads._

  private val context = TaskContext.get()

  /** A read that the scan is waiting for must not queue behind those that it may need later. */
  private val background, urgent = ThreadUtils.newDaemonCachedThreadPool("accel-read", Parallelism)
  private val files = mutable.LongMap.empty[Try[OpenFile]]
  private val held = mutable.TreeMap.empty[Piece, Future[Array[Byte]]](ByPosition)

  /** Drops the pieces that are not listed, and fetches as many of the others as the heap allows. */
  def expect(current: Int, pieces: Seq[Piece]): Unit = {
    for (piece <- held.keySet.toSet -- pieces) {
      held.remove(piece).foreach(_.cancel(false))
      spareBytes.addAndGet(piece.length)
    }
    for (split <- files.keySet.toSet -- pieces.map(_.split.toLong) - current.toLong) {
      files.remove(split).foreach(_.foreach(file => Utils.tryLogNonFatalError(file.close())))
    }
    pieces.iterator
      .filterNot(held.contains)
      .takeWhile(piece => take(piece.length))
      .foreach(piece => held(piece) = fetch(piece, background))
  }

  /** The bytes of the ranges, in order and in parts. */
  def read(ranges: Seq[Piece]): Iterator[ByteBuffer] =
    ranges.flatMap(parts).iterator.map { case (bytes, offset, length) =>
      try ByteBuffer.wrap(bytes.get(), offset.toInt, length.toInt)
      catch { case e: ExecutionException => throw e.getCause }
    }

  override def close(): Unit = {
    expect(current = -1, Nil)
    Seq(background, urgent).foreach(_.shutdown())
  }

  /** Covers a range with slices of the pieces that are held, and with new reads between them. */
  private def parts(range: Piece): Seq[(Future[Array[Byte]], Long, Long)] = {
    val found = Vector.newBuilder[(Future[Array[Byte]], Long, Long)]
    var done = range.offset
    def readUpTo(end: Long): Unit = if (done < end) {
      found += ((fetch(Piece(range.split, done, end - done), urgent), 0L, end - done))
      done = end
    }
    val before = held.range(Piece(range.split, 0, 0), Piece(range.split, range.end, 0))
    for ((piece, bytes) <- before.iterator if piece.end > done && done < range.end) {
      readUpTo(piece.offset)
      val end = piece.end.min(range.end)
      found += ((bytes, done - piece.offset, end - done))
      done = end
    }
    readUpTo(range.end)
    found.result()
  }

  /** A negative number stands for a split's entry in the search index. */
  private def open(split: Int): OpenFile =
    if (split < 0) splits(~split).entry.get.open() else splits(split).open()

  /** A file that cannot be opened fails only the reads of that file, when they are awaited. */
  private def fetch(piece: Piece, threads: ExecutorService): Future[Array[Byte]] = {
    val file = files.getOrElseUpdate(piece.split.toLong, Try(open(piece.split)))
    val read: Callable[Array[Byte]] = () => {
      // A connector may take its credentials from the task's properties.
      TaskContext.setTaskContext(context)
      file.get.read(piece.offset, piece.length.toInt)
    }
    threads.submit(read)
  }
}

private object RemoteReads {
  private val Parallelism = 12
  private val ByPosition = Ordering.by((piece: Piece) => (piece.split, piece.offset, piece.length))

  /**
   * What all scans together may still hold. A scan holds the wanted part of one row group, as
   * Spark's reader does, and a little more. Past this limit it reads only what it is asked for.
   */
  private val spareBytes = new AtomicLong(Runtime.getRuntime.maxMemory / 4)

  private def take(bytes: Long): Boolean =
    spareBytes.getAndUpdate(spare => if (spare >= bytes) spare - bytes else spare) >= bytes
}
