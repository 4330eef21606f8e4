package org.apache.spark.sql.accel.conformance

import java.nio.file.{Files, Path}

import scala.collection.compat._
import scala.jdk.CollectionConverters._
import scala.util.Random

/** A call with holes for its arguments. `integration/conformance/templates.txt` has the notation. */
private final case class Template(kind: String, text: String) {

  /** Picks among the template's alternatives, and fills each hole with an argument of its kind. */
  def fill(random: Random)(argument: String => Sql): Sql = {
    val chosen = Templates.Choice.replaceAllIn(
      text,
      choice =>
        scala.util.matching.Regex
          .quoteReplacement(random.pick(choice.group(1).split(";", -1).toSeq)))
    val holes = Templates.Hole.findAllMatchIn(chosen).map(hole => argument(hole.group(1))).toSeq
    val texts = Templates.Hole.pattern.split(chosen, -1).toSeq.map(Sql.Text)
    Sql.Joined(texts.head +: holes.zip(texts.tail).flatMap { case (a, b) => Seq(a, b) })
  }
}

/**
 * The templates, grouped by their line of the file. A line with a type variable expands to many
 * templates, so a line is drawn first and then a template, which makes all lines equally likely.
 */
private final class Templates(families: Map[String, Seq[Seq[Template]]]) {
  val aggregates: Seq[Seq[Template]] = families("aggregate")
  val windows: Seq[Seq[Template]] = families("window")
  val generators: Seq[Seq[Template]] = families("generator")
  val scalars: Seq[Seq[Template]] =
    (families -- Templates.Operators).toSeq.sortBy(_._1).flatMap(_._2)

  private val byKind = scalars.flatMap(_.groupBy(_.kind)).groupMap(_._1)(_._2)

  def returning(kind: String): Seq[Seq[Template]] = byKind.getOrElse(kind, Nil)
}

private object Templates {
  val Hole = """\{([a-zA-Z][a-zA-Z<>,]*)\}""".r
  val Choice = """\[\[(.*?)\]\](?!\])""".r

  private val Comment = "(?:#.*)?".r
  private val Family = """\[(.*)\]""".r
  private val Call = "(.*?) (.*)".r

  private val Operators = Set("aggregate", "window", "generator")

  private val Variables = Map(
    "I" -> Values.Integral,
    "N" -> Values.Numeric,
    "M" -> Values.Numeric,
    "F" -> Seq("float", "double"),
    "T" -> Values.Times,
    "V" -> Seq("months", "span"),
    "B" -> Seq("string", "binary"),
    "S" -> Values.Scalar,
    "E" -> Values.Elements,
    "O" -> (Values.Scalar ++ Values.Orderable),
    "A" -> (Values.Scalar ++ Values.Orderable ++ Values.Maps)
  )

  /** @param families a pattern for the families of scalar functions to use */
  def read(file: Path, families: String): Templates = {
    var family = ""
    val lines = Files.readAllLines(file).asScala.toSeq.flatMap {
      case Comment() => None
      case Family(name) => family = name; None
      case Call(kind, text) => Some(family -> instances(Template(kind, text.trim)))
      case other => throw new IllegalArgumentException(s"$file: no kind and call in: $other")
    }
    val wanted = lines.filter { case (name, _) => Operators(name) || name.matches(families) }
    require(!wanted.forall(line => Operators(line._1)), s"No family of $file matches $families.")
    new Templates(wanted.groupMap(_._1)(_._2))
  }

  private def instances(line: Template): Seq[Template] =
    Variables.foldLeft(Seq(line)) { case (templates, (variable, kinds)) =>
      def bound(template: Template, kind: String) = Template(
        template.kind.replace(variable, kind),
        Hole.replaceAllIn(template.text, _.matched.replace(variable, kind)))
      if (bound(line, "") == line) templates else templates.flatMap(t => kinds.map(bound(t, _)))
    }
}
