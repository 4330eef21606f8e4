package org.apache.spark.sql.accel.scan.text

import java.io.File
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files

import org.apache.spark.sql.accel.scan.ScanSuite

/** The base of the suites that test the native scans of text files. */
abstract class TextSuite extends ScanSuite {

  protected def newFolder(): File = Files.createDirectories(new File(tempPath()).toPath).toFile

  /** Writes a file into a new folder, and returns its path. */
  protected def file(bytes: Array[Byte], name: String = "data"): String =
    Files.write(new File(newFolder(), name).toPath, bytes).toString

  protected def fileOf(lines: Seq[String]): String = file(lines.mkString("\n").getBytes(UTF_8))

  /** Cuts the files into splits of this size, and packs many of them into each task. */
  protected def inSplitsOf[T](bytes: Int)(body: => T): T = withConf(
    "spark.sql.files.maxPartitionBytes" -> bytes.toString,
    "spark.sql.files.maxPartitionNum" -> "2")(body)
}
