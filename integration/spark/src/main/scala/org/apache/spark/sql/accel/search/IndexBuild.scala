package org.apache.spark.sql.accel.search

import java.util.UUID

import scala.collection.mutable
import scala.concurrent.duration._

import io.accel.proto.Settings

import org.apache.spark.SparkContext
import org.apache.spark.internal.Logging
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.runtime.Fragment
import org.apache.spark.sql.accel.translate.{PlanWriter, Rels, Scans}
import org.apache.spark.sql.types.{BinaryType, StringType}

/**
 * What a build did, in numbers of files, and the sizes after it.
 *
 * @param skipped the files that the engine cannot read, and so cannot index
 * @param dropped the entries of files that have left the table
 */
private final case class IndexReport(
    location: String,
    files: Long,
    indexed: Long,
    skipped: Long,
    dropped: Long,
    indexBytes: Long,
    tableBytes: Long)

/** Brings a table's index up to date, in one Spark job. */
private final class IndexBuild(session: SparkSession, table: IndexedTable, selected: Seq[String])
    extends Logging {
  import IndexBuild._
  import table.{conf, folder}

  private val sc = session.sparkContext

  def run(): IndexReport = {
    val fragment = plan()
    val scan = table.source.start()
    val entries = Entries(session, folder, conf, table.site)
    // A file may have splits in several of the scan's tasks. The first of those indexes all of it.
    val sizes = mutable.Map.empty[String, Long]
    val tasks = scan.rdd.partitions.toSeq.flatMap { partition =>
      val files = scan.splits(partition, null).map(_.describe).zipWithIndex.filter { case (s, _) =>
        sizes.put(entries.of(s).getName, s.getFileSize).isEmpty
      }
      Some(partition -> files.map(_._2)).filter(_ => files.nonEmpty)
    }
    val outcomes = runJob(new IndexRDD(sc, tasks, fragment, scan.splits, entries), sizes.size)
    val skipped = outcomes.filterNot(Set(IndexRDD.Written, IndexRDD.UpToDate))
    for (first <- skipped.headOption) {
      logWarning(
        s"Accel could not index ${skipped.size} files, which queries read whole. One is $first")
    }
    Manifest(UUID.randomUUID.toString, selected, table.columns).write(folder, conf)
    ScanIndex.noteBuilt(folder)
    val (indexBytes, dropped) = cleanUp(sizes.contains)
    IndexReport(
      folder.path.toString,
      sizes.size.toLong,
      outcomes.count(_ == IndexRDD.Written).toLong,
      skipped.size.toLong,
      dropped,
      indexBytes,
      sizes.values.sum)
  }

  private def plan(): Fragment = {
    val writer = new PlanWriter(executing = true)
    val rel = Scans.indexBuild(writer, table.description, table.expressions)
    val root = Rels.node(IndexRDD.Node, rel.fold(table.refuse, identity))
    val settings = Settings.newBuilder().setHostExpressions(true).build()
    Fragment(writer.finish(root).toByteArray, settings, Seq(BinaryType, StringType), writer.sites)
  }

  private def runJob(job: IndexRDD, files: Int): Seq[String] = {
    val outcomes = mutable.ArrayBuffer.empty[String]
    var nextReport = ReportEvery.fromNow
    val description = sc.getLocalProperty(SparkContext.SPARK_JOB_DESCRIPTION)
    sc.setJobDescription(s"Accel builds ${folder.path}")
    val record = (_: Int, ofTask: Array[String]) => {
      outcomes ++= ofTask
      if (nextReport.isOverdue() || outcomes.size == files) {
        // The console, as for Spark's progress bar, since shells do not show the log's INFO lines.
        System.err.println(s"Accel's search index has covered ${outcomes.size} of $files files.")
        nextReport = ReportEvery.fromNow
      }
    }
    try sc.runJob(job, IndexRDD.Collect, record)
    finally sc.setJobDescription(description)
    outcomes.toSeq
  }

  /** Deletes what is no longer needed. Returns the bytes that remain, and the entries deleted. */
  private def cleanUp(isLive: String => Boolean): (Long, Long) = {
    val (files, abandoned) = (folder.system(conf), System.currentTimeMillis - 1.day.toMillis)
    val (unwanted, kept) = files.listStatus(folder.path).partition { file =>
      val name = file.getPath.getName
      name.endsWith(IndexFolder.EntrySuffix) && !isLive(name) ||
      name.endsWith(IndexFolder.TemporarySuffix) && file.getModificationTime < abandoned
    }
    unwanted.foreach(file => files.delete(file.getPath, false))
    val dropped = unwanted.count(_.getPath.getName.endsWith(IndexFolder.EntrySuffix))
    (kept.map(_.getLen).sum, dropped.toLong)
  }
}

private object IndexBuild {
  private val ReportEvery = 5.seconds
}
