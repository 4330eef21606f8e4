package org.apache.spark.sql.accel.search

import java.io.FileNotFoundException
import java.nio.ByteBuffer
import java.util.{LinkedHashMap => JavaLinkedHashMap, Map => JavaMap}

import scala.collection.compat._
import scala.concurrent.duration._
import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import io.accel.proto.Split
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{EtagSource, Path}

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.internal.Logging
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.boundary.Source
import org.apache.spark.sql.accel.exec.scan.{CompactConfiguration, HadoopFile, ScanSource}
import org.apache.spark.sql.accel.runtime.{IndexEntry, OpenFile, ScanSplit}
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, IsNotNull}
import org.apache.spark.util.{AccumulatorV2, CollectionAccumulator, SerializableConfiguration}

/**
 * A table's index, as the tasks of one scan use it.
 *
 * @param columns the positions of the scan's columns of which the index has some part
 */
private[accel] final class ScanIndex private (
    val columns: Seq[Int],
    val entries: Entries,
    problems: CollectionAccumulator[Problem])
    extends Serializable {

  /** For each of the engine's counts of unusable entries, a function that tells the driver. */
  def reports: Map[String, Long => Unit] = Problem.All.map { problem =>
    problem.metric -> ((count: Long) => if (count > 0) problems.add(problem))
  }.toMap
}

private[accel] object ScanIndex extends Logging {

  /** Asking an object store takes a round trip, so the answer that there is no index is kept. */
  private val AbsenceLasts = 1.minute
  private val absentUntil = new Recent[Path, Deadline]

  /** For each folder, the latest build of which the user has been warned. */
  private val warned = new Recent[Path, String]

  /** The index for a scan, if its table has a usable one on some of its columns. */
  def find(session: SparkSession, site: => Option[IndexSite]): Option[ScanIndex] =
    if (!session.sessionState.conf.getConf(AccelConf.SearchIndex)) None
    else {
      try site.filter(_.columns.nonEmpty).flatMap(open(session, _))
      catch {
        case NonFatal(e) =>
          logInfo("Accel could not look for a search index.", e)
          None
      }
    }

  /** Whether a scan has a condition, other than a null check, on a column that is indexed. */
  def isSearched(session: SparkSession, scan: ScanSource, output: Seq[Attribute]): Boolean = {
    val tested = AttributeSet(scan.dataFilters.filterNot(_.isInstanceOf[IsNotNull]))
    tested.nonEmpty &&
    find(session, scan.indexSite).exists(_.columns.exists(i => tested.contains(output(i))))
  }

  private def open(session: SparkSession, site: IndexSite): Option[ScanIndex] = {
    lazy val conf = site.conf()
    val manifests = site.tables.iterator.map(new IndexFolder(_)).flatMap { folder =>
      manifestOf(folder, conf).map(folder -> _)
    }
    manifests.nextOption().flatMap {
      case (folder, Left(problem)) =>
        warn(folder.path, problem.metric, problem)
        None
      case (folder, Right(manifest)) =>
        val columns = site.columns.indices.filter(i => manifest.columns.contains(site.columns(i)))
        Option.when(columns.nonEmpty) {
          val problems = new Problems(folder.path, manifest.build)
          session.sparkContext.register(problems)
          new ScanIndex(columns, Entries(session, folder, conf, site), problems)
        }
    }
  }

  private def manifestOf(folder: IndexFolder, conf: => Configuration) =
    if (folder.isCertainlyAbsent || absentUntil.lookUp(folder.path).exists(_.hasTimeLeft())) None
    else {
      val manifest = Manifest.read(folder, conf)
      if (manifest.isEmpty && !folder.isLocal) absentUntil.set(folder.path, AbsenceLasts.fromNow)
      manifest
    }

  private[search] def noteBuilt(folder: IndexFolder): Unit = {
    absentUntil.set(folder.path, Deadline.now)
    warned.set(folder.path, "")
  }

  private def warn(folder: Path, build: String, problem: Problem): Unit =
    if (!warned.set(folder, build).contains(build)) {
      logWarning(
        s"Accel reads some files without the search index $folder, which ${problem.text}. " +
          "The answers are not affected.")
    }

  /** Warns as the results of tasks reach the driver. */
  private final class Problems(folder: Path, build: String) extends CollectionAccumulator[Problem] {
    override def merge(ofTask: AccumulatorV2[Problem, java.util.List[Problem]]): Unit =
      ofTask.value.asScala.headOption.foreach(warn(folder, build, _))
  }

  /** A map that keeps only its latest thousand keys. */
  private final class Recent[K, V] {
    private val values = new JavaLinkedHashMap[K, V] {
      override def removeEldestEntry(eldest: JavaMap.Entry[K, V]): Boolean = size > 1000
    }

    def lookUp(key: K): Option[V] = synchronized(Option(values.get(key)))

    /** Returns the previous value. */
    def set(key: K, value: V): Option[V] = synchronized(Option(values.put(key, value)))
  }
}

/** Leads the engine from a split to the entry of its file. */
private[accel] final class Entries private (
    private[search] val folder: IndexFolder,
    settings: Option[Broadcast[SerializableConfiguration]],
    pathOf: String => Path)
    extends Serializable {

  private[search] def conf: Configuration = settings.fold(SparkHadoopUtil.get.conf)(_.value.value)

  private[search] def of(split: Split): Path = folder.entry(pathOf(split.getUri))

  /** The same split, with its entry. */
  def attach(split: ScanSplit): ScanSplit = new ScanSplit {
    override lazy val describe: Split = {
      val plain = split.describe
      if (folder.isLocal) plain.toBuilder.setEntryPath(of(plain).toUri.getPath).build() else plain
    }

    override def read(): Source = split.read()
    override def open(): OpenFile = split.open()
    override def marks(): ByteBuffer = split.marks()

    /** The version is asked for anew, because Spark's listing of the files may be old. */
    override lazy val entry: Option[IndexEntry] = {
      val (files, path, data) = (folder.system(conf), of(describe), pathOf(describe.getUri))
      val size =
        try files.getFileStatus(path).getLen
        catch { case _: FileNotFoundException => 0L }
      val status = data.getFileSystem(conf).getFileStatus(data)
      val tag = Some(status).collect { case tagged: EtagSource => s", tag ${tagged.getEtag}" }
      val version = s"modified ${status.getModificationTime}${tag.getOrElse("")}"
      Some(IndexEntry(size, version, () => new HadoopFile(files, path, size)))
    }
  }
}

private object Entries {
  def apply(
      session: SparkSession,
      folder: IndexFolder,
      conf: Configuration,
      site: IndexSite): Entries = {
    val settings = Option.unless(folder.isLocal) {
      session.sparkContext.broadcast(new SerializableConfiguration(new CompactConfiguration(conf)))
    }
    new Entries(folder, settings, site.pathOf)
  }
}
