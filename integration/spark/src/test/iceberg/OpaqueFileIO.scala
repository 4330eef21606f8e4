package org.apache.spark.sql.accel.table.iceberg

import java.io.File
import java.nio.file.Files.createDirectories

import org.apache.iceberg.Files
import org.apache.iceberg.io.{FileIO, InputFile, OutputFile}

/** Local files that Accel cannot tell from an object store's, since Hadoop does not open them. */
class OpaqueFileIO extends FileIO {
  private def local(location: String) = new File(location.stripPrefix("file:"))

  override def newInputFile(location: String): InputFile = Files.localInput(local(location))

  /** Iceberg's own code fails if two tasks create the folder at once, so it is created first. */
  override def newOutputFile(location: String): OutputFile = {
    createDirectories(local(location).toPath.getParent)
    Files.localOutput(local(location))
  }

  override def deleteFile(location: String): Unit = local(location).delete()
  override def properties(): java.util.Map[String, String] = java.util.Map.of()
}
