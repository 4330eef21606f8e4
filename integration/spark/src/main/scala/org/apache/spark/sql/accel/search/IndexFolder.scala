package org.apache.spark.sql.accel.search

import java.io.{File, IOException, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import org.apache.commons.codec.digest.DigestUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{ChecksumFileSystem, FileSystem, Path}

import org.apache.spark.util.Utils

/**
 * Where a scan's table may have a search index.
 *
 * @param tables the folders that may be the table's own, the likeliest first
 * @param columns for each column that the scan reads from files, a name that outlasts a renaming
 * @param pathOf parses the `uri` of one of the scan's splits
 */
private[accel] final case class IndexSite(
    tables: Seq[Path],
    columns: Seq[String],
    conf: () => Configuration,
    pathOf: String => Path)

/**
 * The folder of a table's index. Its name, and those of its files, start with an underscore. Spark
 * and other readers do not take such files for data, and Delta and Iceberg do not clean them up.
 */
private final class IndexFolder(table: Path) extends Serializable {
  import IndexFolder._

  val path: Path = new Path(table, Name)

  def manifest: Path = new Path(path, "_manifest.json")

  def isLocal: Boolean = path.toUri.getScheme == "file"

  /** A check that needs no Hadoop configuration, which is slow to make. */
  def isCertainlyAbsent: Boolean = isLocal && !new File(path.toUri.getPath).exists()

  def entry(data: Path): Path = {
    val relative = data.toUri.getPath.stripPrefix(table.toUri.getPath.stripSuffix("/") + "/")
    new Path(path, s"_${DigestUtils.sha256Hex(relative.getBytes(UTF_8)).take(32)}$EntrySuffix")
  }

  /** An entry has checksums of its own, and needs no `.crc` file. */
  def system(conf: Configuration): FileSystem = path.getFileSystem(conf) match {
    case checked: ChecksumFileSystem => checked.getRawFileSystem
    case other => other
  }

  /** Replaces a file with what `write` writes, unless that returns false. */
  def replace(file: Path, conf: Configuration)(write: OutputStream => Boolean): Unit = {
    val (files, temporary) = (system(conf), new Path(path, s"_${UUID.randomUUID}$TemporarySuffix"))
    var isInPlace = false
    Utils.tryWithSafeFinally {
      if (Utils.tryWithResource(files.create(temporary))(write(_))) {
        files.delete(file, false)
        isInPlace = files.rename(temporary, file)
        if (!isInPlace) throw new IOException(s"Accel could not rename $temporary to $file.")
      }
    }(if (!isInPlace) files.delete(temporary, false))
  }
}

private object IndexFolder {
  val Name = "_accel_index"
  val EntrySuffix = ".idx"
  val TemporarySuffix = ".tmp"
}
