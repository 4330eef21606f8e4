package org.apache.spark.sql.accel.sql

import scala.util.Random

/**
 * Draws JSON documents that mostly share one shape, as those of a real column do, so that Spark
 * shreds them. Now and then a field is missing, is added, or has another type.
 */
private final class RandomJson(random: Random) {
  import RandomJson._

  private val root: Shape = random.nextInt(8) match {
    case 0 => shape(2)
    case _ => Fields(keys(8).map(_ -> shape(3)))
  }

  /** How often a value ignores its shape. With none, whole columns have only typed values. */
  private val noise = pick(0.0, 0.001, 0.1)

  def document(): String = value(root)

  /** A path that mostly exists. */
  def path(): String = {
    def from(shape: Shape): String = shape match {
      case _ if random.nextInt(12) == 0 => pick("", "[0]", s"['${pick(Keys: _*)}']")
      case Fields(all) if all.nonEmpty =>
        val (key, inner) = pick(all: _*)
        s"['$key']${from(inner)}"
      case Elements(inner) if random.nextInt(4) > 0 => s"[${random.nextInt(3)}]${from(inner)}"
      case _ => ""
    }
    "$" + from(root)
  }

  def pick[T](choices: T*): T = choices(random.nextInt(choices.size))

  private def keys(most: Int) = random.shuffle(Keys).take(1 + random.nextInt(most))

  private def shape(depth: Int): Shape = random.nextInt(if (depth == 0) 6 else 10) match {
    case 6 | 7 => Fields(keys(4).map(_ -> shape(depth - 1)))
    case 8 => Elements(shape(depth - 1))
    case 9 if depth == 1 && random.nextInt(4) == 0 =>
      Fields((1 to pick(40, 300)).map(i => s"k$i" -> Scalar(0)))
    case _ => Scalar(random.nextInt(11))
  }

  private def value(of: Shape): String = of match {
    case _ if random.nextDouble() < noise => pick(value(shape(1)), "null")
    case Scalar(kind) => scalar(kind)
    case Elements(inner) => Seq.fill(random.nextInt(4))(value(inner)).mkString("[", ", ", "]")
    case Fields(all) =>
      val rare = Seq(s"rare${random.nextInt(40)}" -> shape(0)).filter(_ => random.nextInt(5) == 0)
      val present = all.filter(_ => random.nextInt(10) > 0) ++ rare
      (if (random.nextInt(4) == 0) random.shuffle(present) else present)
        .map { case (key, inner) => s""""$key":${value(inner)}""" }
        .mkString("{", ",", "}")
  }

  private def digits(most: Int) = BigInt(1 + random.nextInt(most * 10 / 3), random).toString
  private def sign = pick("", "", "-")

  private def scalar(kind: Int): String = kind match {
    case 0 => sign + digits(4)
    case 1 => sign + digits(18)
    case 2 => s"$sign${digits(4)}${pick("", ".0", ".50", s".${digits(3)}")}"
    case 3 => s"$sign${digits(pick(2, 12, 21))}${pick("", s".000${digits(pick(3, 14))}")}"
    case 4 => s"$sign${digits(3)}.${digits(3)}${pick("e", "E+", "e-")}${random.nextInt(12)}"
    case 5 => random.nextBoolean().toString
    case 6 => s""""${pick(" 12", "-3.5", "true", "1e2", "300", "x", "", "NaN")}""""
    case 7 =>
      s""""202${digits(1)}-0${1 + random.nextInt(9)}-11${pick("", " 02:30:00", "T10:00Z")}""""
    case 8 => Seq.fill(random.nextInt(30))(pick(Text: _*)).mkString("\"", "", "\"")
    case 9 => pick("0", "-0", "-0.0", "127", "-129", Long.MaxValue.toString, Long.MinValue.toString)
    case _ => pick("null", "1")
  }
}

private object RandomJson {
  sealed trait Shape
  final case class Scalar(kind: Int) extends Shape
  final case class Elements(of: Shape) extends Shape
  final case class Fields(all: Seq[(String, Shape)]) extends Shape

  private def character(codePoint: Int) = new String(Character.toChars(codePoint))

  /** The last two are in another order in UTF-16 than in UTF-8. */
  val Keys: Seq[String] = Seq("a", "A", "b", "id", "value", "typed_value", "a.b", "a b", "é") ++
    Seq("long_prefix_1", "long_prefix_2", character(0xff21), character(0x1f600))

  private val Text = Seq("a", "word ", "é", character(0x1f600), "/") ++
    Seq("n", "\"", "\\", "/", "u0001", "u00e9", "u007f").map("\\" + _)
}
