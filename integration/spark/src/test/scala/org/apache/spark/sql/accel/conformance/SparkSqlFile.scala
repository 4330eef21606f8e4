package org.apache.spark.sql.accel.conformance

import java.nio.file.{Files, Path}

import scala.collection.compat._
import scala.jdk.CollectionConverters._

/** A file of Spark's SQL suite: its statements, and each set of settings that it asks for. */
private final case class SparkSqlFile(statements: Seq[String], configurations: Seq[Settings])

private object SparkSqlFile {
  private val Start = "--QUERY-DELIMITER-START"
  private val End = "--QUERY-DELIMITER-END"
  private val Import = "--IMPORT (.*)".r
  private val Fixed = "--SET (.*)".r
  private val Dimension = "--CONFIG_DIM(.*?) (.*)".r
  private val Setting = "(.*?)=(.*)".r

  /** Settings that only choose how Spark evaluates are left out: the reference is its default. */
  def read(inputs: Path, name: String): SparkSqlFile = {
    def lines(file: String) = Files.readAllLines(inputs.resolve(file)).asScala.toSeq.map(_.trim)
    val own = lines(name)
    val imported = own.collect { case Import(file) => lines(file) }.flatten
    val fixed = own.collect { case Fixed(list) => settings(list) }.flatten
    val dimensions = own.collect { case Dimension(n, list) => n -> settings(list) }
    val configurations =
      dimensions.groupMap(_._1)(_._2).toSeq.sortBy(_._1).foldLeft(Seq(fixed)) {
        case (all, (_, choices)) => all.flatMap(chosen => choices.distinct.map(chosen ++ _))
      }
    SparkSqlFile(statements(imported ++ own), configurations)
  }

  private def settings(list: String): Settings = list.split(',').toSeq.collect {
    case Setting(key, value) if !key.contains(".codegen.") => key.trim -> value.trim
  }

  private def statements(lines: Seq[String]): Seq[String] = {
    val code = lines.filter(line => !line.startsWith("--") || line == Start || line == End)
    val pieces = code.mkString("\n").split(s"$Start|$End").toSeq.zipWithIndex.flatMap {
      case (delimited, i) if i % 2 == 1 => Seq(delimited.trim.stripSuffix(";"))
      case (plain, _) => plain.split("(?<=[^\\\\]);").toSeq
    }
    pieces.map(_.trim).filter(_.nonEmpty)
  }
}
