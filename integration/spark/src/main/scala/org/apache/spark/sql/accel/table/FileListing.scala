package org.apache.spark.sql.accel.table

import org.apache.hadoop.fs.Path
import org.json4s.{DefaultFormats, Extraction}
import org.json4s.jackson.JsonMethods

/** A table's columns and live data files, for `accel inspect --listing`. */
private[accel] final case class FileListing(columns: Seq[ListedColumn], files: Seq[ListedFile]) {
  def json: String = JsonMethods.compact(Extraction.decompose(this)(DefaultFormats))
}

/** A column, with the name and the field id under which files store it. */
private[accel] final case class ListedColumn(name: String, stored: String, id: Option[Int])

/** @param partition the values of the columns that the file need not store */
private[accel] final case class ListedFile(path: String, partition: Map[String, String])

private[accel] object ListedFile {
  def local(file: Path, partition: Map[String, String]): ListedFile = {
    if (!Option(file.toUri.getScheme).forall(_ == "file")) {
      throw new IllegalArgumentException(s"$file: only local files can be inspected")
    }
    ListedFile(file.toUri.getPath, partition)
  }
}
