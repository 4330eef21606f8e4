package org.apache.spark.sql.accel.search

import java.io.{ByteArrayOutputStream, FileNotFoundException}
import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Try

import org.apache.commons.io.IOUtils
import org.apache.hadoop.conf.Configuration
import org.json4s.{JArray, JInt, JObject, JString, JValue}
import org.json4s.jackson.JsonMethods

import org.apache.spark.util.Utils

/**
 * Says that a table has an index, and of what. No answer depends on it.
 *
 * @param build differs for each run of the builder
 * @param expressions what the user asked to index
 * @param columns the columns that those read, as [[IndexSite]] names them
 */
private final case class Manifest(build: String, expressions: Seq[String], columns: Seq[String]) {
  def write(folder: IndexFolder, conf: Configuration): Unit = {
    def list(texts: Seq[String]) = JArray(texts.map(JString(_)).toList)
    val json = JObject(
      "version" -> JInt(Manifest.Version),
      "build" -> JString(build),
      "expressions" -> list(expressions),
      "columns" -> list(columns))
    folder.replace(folder.manifest, conf) { out =>
      out.write(JsonMethods.pretty(json).getBytes(UTF_8))
      true
    }
  }
}

private object Manifest {
  private val Version = 1
  private val MaxBytes = 1L << 20

  /** The folder's manifest or what is wrong with it, or None if there is none. */
  def read(folder: IndexFolder, conf: Configuration): Option[Either[Problem, Manifest]] =
    try {
      val bytes = new ByteArrayOutputStream
      Utils.tryWithResource(folder.system(conf).open(folder.manifest)) { in =>
        IOUtils.copyLarge(in, bytes, 0, MaxBytes)
      }
      val text = new String(bytes.toByteArray, UTF_8)
      Some(Try(JsonMethods.parse(text)).toOption.toRight(Problem.Corrupt).flatMap(parse))
    } catch { case _: FileNotFoundException => None }

  private def parse(json: JValue): Either[Problem, Manifest] = {
    def texts(items: List[JValue]) = items.collect { case JString(text) => text }
    (json \ "version", json \ "build", json \ "expressions", json \ "columns") match {
      case (JInt(version), _, _, _) if version > Version => Left(Problem.Newer)
      case (JInt(_), JString(build), JArray(expressions), JArray(columns)) =>
        Right(Manifest(build, texts(expressions), texts(columns)))
      case _ => Left(Problem.Corrupt)
    }
  }
}

/**
 * Why an index, or an entry of it, is ignored.
 *
 * @param metric the engine's count of such entries
 */
private final case class Problem(metric: String, text: String)

private object Problem {
  private val Update = "Run accel_spark.index or accel_index again"

  val Missing: Problem = Problem("entries_missing", s"lacks some of the table's files. $Update")
  val Stale: Problem = Problem("entries_stale", s"is stale, since files were replaced. $Update")
  val Newer: Problem = Problem("entries_newer", "was built by a newer Accel. Upgrade Accel")
  val Corrupt: Problem = Problem("entries_corrupt", "is corrupt. Drop it, and build it again")

  val All: Seq[Problem] = Seq(Missing, Stale, Newer, Corrupt)
}
