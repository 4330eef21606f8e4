package org.apache.spark.sql.accel.runtime

import java.io.{InputStream, IOException}
import java.nio.ByteBuffer

import scala.collection.compat._
import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import io.accel.proto._
import io.accel.proto.Request.KindCase

import org.apache.spark.SparkException
import org.apache.spark.internal.Logging
import org.apache.spark.sql.accel.boundary.{Adapter, HostExpression, MappedRegion}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.util.Utils

/** Serves a running fragment's requests for data. Each input is opened on its first request. */
private final class Inputs(fragment: Fragment, task: FragmentTask, regions: Regions)
    extends Logging {
  private val adapters = new OpenByNode[InputRequest, Adapter]
  private val files = new OpenByNode[Unit, RemoteReads]
  private val frames = new OpenByNode[Unit, Blocks]
  private val sites = mutable.LongMap.empty[HostExpression]

  /** For each text scan, its latest split that needed Spark's parser, and that parser. */
  private val parsers = mutable.LongMap.empty[(Int, HostExpression)]

  /** A bitmap that did not fit its region. The sidecar asks for it again at once. */
  private var unsentMarks = Option.empty[ByteBuffer]
  private lazy val buffer = new Array[Byte](64 << 10)

  def serve(request: Request, reply: Reply.Builder): Unit = {
    val region = regions(request.getRegion)
    request.getKindCase match {
      case KindCase.INPUT => adapter(request.getInput).fill(region, reply)
      case KindCase.FRAMES => blocks(request.getFrames).fill(region, reply)
      case KindCase.RANGES => readRanges(request.getRanges, region, reply)
      case KindCase.MARKS => readMarks(request.getMarks, region, reply)
      case KindCase.ENTRY => describeEntry(request.getEntry, reply)
      case KindCase.CALL =>
        val call = request.getCall
        callee(call).call(regions(call.getArgumentsRegion), call.getArguments, region, reply)
      case other => throw SparkException.internalError(s"the sidecar sent a request of kind $other")
    }
  }

  /**
   * The original exception of a host expression, such as a UDF, if that is what caused `failure`.
   */
  def thrownBy(failure: Failure): Option[Throwable] =
    sites
      .get(failure.getSite)
      .filter(_ => failure.getCondition == "HOST_CALL_FAILED")
      .flatMap(_.failure)

  def close(): Unit = Seq(adapters, files, frames).foreach(_.closeAll())

  private def adapter(request: InputRequest): Adapter = {
    val node = request.getNode
    files.close(node) // The source's own reader needs the heap that was fetched ahead into.
    def source =
      if (!request.hasSplit) task.adapters(node)()
      else {
        task.scans(node)(request.getSplit) match {
          case text: TextSplit =>
            if (request.getLines) text.lines() else text.resume(request.getResume)
          case split => split.read()
        }
      }
    adapters(node, request)(new Adapter(source))
  }

  private def callee(call: CallRequest): HostExpression = {
    val (site, node, split) = (call.getSite, call.getNode, call.getSplit)
    def of(expression: Expression) = new HostExpression(expression, task.task.getPartition)
    if (site != 0) sites.getOrElseUpdate(site, of(fragment.sites(site - 1)))
    else {
      if (!parsers.get(node).exists(_._1 == split))
        parsers(node) = (split, of(task.scans(node)(split).asInstanceOf[TextSplit].parser))
      parsers(node)._2
    }
  }

  private def blocks(request: FramesRequest): Blocks = {
    if (request.getRewind) frames.close(request.getNode)
    frames(request.getNode, ())(new Blocks(request.getNode))
  }

  private def readRanges(
      request: RangesRequest,
      region: MappedRegion,
      reply: Reply.Builder): Unit = {
    val (node, split) = (request.getNode, request.getSplit)
    val ranges = request.getRangesList.asScala
    val total = ranges.map(_.getLength).sum
    if (total > region.size) reply.setNeedBytes(total)
    else {
      orHandedBack {
        val reads = files(node, ())(new RemoteReads(task.scans(node)))
        if (request.hasExpected) {
          val pieces = request.getExpected.getPiecesList.asScala
          reads.expect(split, pieces.map(p => piece(p.getSplit, p.getRange)).toSeq)
        }
        reads.read(ranges.map(piece(split, _)).toSeq).foldLeft(0L) { (offset, bytes) =>
          region.write(offset, bytes)
          offset + bytes.remaining
        }
        reply.setBytes(total)
      }
    }
  }

  private def piece(split: Int, range: RangesRequest.Range) =
    Piece(split, range.getOffset, range.getLength)

  private def readMarks(request: MarksRequest, region: MappedRegion, reply: Reply.Builder): Unit =
    orHandedBack {
      val marks = unsentMarks.getOrElse(task.scans(request.getNode)(request.getSplit).marks())
      val bytes = marks.remaining.toLong
      unsentMarks = Option.when(bytes > region.size)(marks)
      if (unsentMarks.isDefined) reply.setNeedBytes(bytes)
      else {
        region.write(0, marks)
        reply.setBytes(bytes)
      }
    }

  private def describeEntry(request: EntryRequest, reply: Reply.Builder): Unit =
    try {
      for (entry <- task.scans(request.getNode)(request.getSplit).entry)
        reply.setBytes(entry.size).setFileVersion(entry.fileVersion)
    } catch { case NonFatal(e) => logInfo("Accel could not look up a file in a search index.", e) }

  /** If `read` fails, the reply stays empty, and the source's own reader meets the same failure. */
  private def orHandedBack(read: => Unit): Unit =
    try read
    catch {
      case NonFatal(e) =>
        logInfo("Accel could not read a file, so Spark's own reader takes it over.", e)
    }

  /** Copies up to `bytes` bytes, stopping if the stream ends. Returns the number copied. */
  private def copy(from: InputStream, to: MappedRegion, offset: Long, bytes: Long): Long = {
    var copied = 0L
    var count = 0
    while (copied < bytes && count >= 0) {
      count = from.read(buffer, 0, (bytes - copied).min(buffer.length).toInt)
      if (count > 0) {
        to.write(offset + copied, buffer, count)
        copied += count
      }
    }
    copied
  }

  /** Streams the broadcast or the fetched shuffle blocks of one node to the sidecar, in order. */
  private final class Blocks(node: Int) extends AutoCloseable {
    private val rest = task.frames(node)()
    private var current: Option[(Long, InputStream)] = None

    def fill(region: MappedRegion, reply: Reply.Builder): Unit =
      while (reply.getBytes == 0 && (current.isDefined || rest.hasNext)) {
        val fresh = current.isEmpty
        if (fresh) current = Some(rest.next())
        val (block, stream) = current.get
        try reply.setBlock(block).setBytes(copy(stream, region, 0, region.size))
        catch { case e: IOException => throw task.fetchFailure(node, block, e.toString) }
        // Spark never lists an empty shuffle block. So a block that yields no bytes must lie past
        // the end of a truncated file.
        if (fresh && reply.getBytes == 0) throw task.fetchFailure(node, block, "the block is empty")
        if (reply.getBytes < region.size) close()
      }

    override def close(): Unit = {
      current.foreach(_._2.close())
      current = None
    }
  }
}

/**
 * Keeps at most one resource, such as a file, open for each plan node. Asking for a resource under
 * a different key closes the node's previous one.
 */
private final class OpenByNode[Key, T <: AutoCloseable] {
  private val open = mutable.LongMap.empty[(Key, T)]

  def apply(node: Int, key: Key)(create: => T): T =
    open.get(node).collect { case (`key`, value) => value }.getOrElse {
      close(node)
      val value = create
      open(node) = (key, value)
      value
    }

  def close(node: Long): Unit =
    open.remove(node).foreach { case (_, value) => Utils.tryLogNonFatalError(value.close()) }

  def closeAll(): Unit = open.keys.toList.foreach(close)
}
