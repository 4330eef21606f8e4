package org.apache.spark.sql.accel.translate.functions

import java.util.Locale

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.util.CharVarcharCodegenUtils
import org.apache.spark.sql.types.StringType
import org.apache.spark.unsafe.types.{ByteArray, UTF8String}

/** Functions of strings and binary values. */
private[functions] object TextFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    like,
    plain[StartsWith]("startswith"),
    plain[EndsWith]("endswith"),
    plain[Contains]("contains"),
    plain[Substring]("substring"),
    plain[Length]("length"),
    plain[Concat]("concat"),
    plain[Upper]("upper").options(_ => caseRules),
    plain[Lower]("lower").options(_ => caseRules),
    plain[InitCap]("initcap").options(_ => caseRules),
    plain[StringLPad]("lpad"),
    plain[StringRPad]("rpad"),
    plain[StringRepeat]("repeat"),
    plain[StringSpace]("space"),
    plain[StringTrim]("trim"),
    plain[StringTrimLeft]("ltrim"),
    plain[StringTrimRight]("rtrim"),
    plain[ConcatWs]("concat_ws"),
    plain[StringReplace]("replace"),
    plain[StringTranslate]("translate"),
    plain[Overlay]("overlay"),
    plain[Mask]("mask"),
    plain[StringInstr]("instr"),
    plain[SubstringIndex]("substring_index"),
    plain[FindInSet]("find_in_set"),
    plain[Levenshtein]("levenshtein"),
    plain[SoundEx]("soundex"),
    plain[Ascii]("ascii"),
    plain[Chr]("chr"),
    plain[OctetLength]("octet_length"),
    plain[BitLength]("bit_length"),
    plain[Hex]("hex"),
    plain[Unhex]("unhex"),
    plain[RLike]("rlike"),
    plain[RegExpExtract]("regexp_extract"),
    plain[RegExpExtractAll]("regexp_extract_all"),
    plain[RegExpReplace]("regexp_replace"),
    plain[RegExpInStr]("regexp_instr").following(Behaviours.RegexpPositions),
    plain[StringLocate]("locate").when(!_.start.nullable, "its start position may be null"),
    plain[Elt]("elt").when(
      e => e.children.head.deterministic || e.children.tail.forall(_.children.isEmpty),
      "its index is not deterministic"),
    plain[UnBase64]("unbase64")
      .when(!_.failOnError, "it has to validate its input, as in to_binary")
      .ignoring("failOnError"),
    plain[StringSplit]("split").options { _ =>
      Seq(
        "truncate" -> setting(
          "spark.sql.legacy.truncateForEmptyRegexSplit",
          otherwise = true).toString)
    },
    plain[ElementAt]("split_part")
      .when(isSplitPart, "it is used other than as a part of split_part")
      .ignoring("failOnError", "defaultValueOutOfBound")
      .arguments(e => e.left.children :+ e.right),
    likeMany[LikeAny]("like_any")(_.patterns),
    likeMany[LikeAll]("like_all")(_.patterns),
    likeMany[NotLikeAny]("not_like_any")(_.patterns),
    likeMany[NotLikeAll]("not_like_all")(_.patterns),
    plain[FormatString]("format_string")
      .when(e => e.children.head.foldable && !e.nullable, "its format is not a constant"),
    static[ByteArray]("lpad", "lpad"),
    static[ByteArray]("rpad", "rpad"),
    static[Base64]("encode", "base64"),
    static[ExpressionImplUtils]("isLuhnNumber", "luhn_check"),
    static[CharVarcharCodegenUtils]("readSidePadding", "read_side_padding"),
    static[CharVarcharCodegenUtils]("charTypeWriteSideCheck", "char_type_write_side_check"),
    static[CharVarcharCodegenUtils]("varcharTypeWriteSideCheck", "varchar_type_write_side_check")
  )

  /** Whether `e` is the replacement of Spark's `SplitPart`: `element_at` of a split string. */
  private def isSplitPart(e: ElementAt): Boolean =
    e.left.isInstanceOf[StringSplitSQL] && !e.failOnError &&
      e.defaultValueOutOfBound.contains(Literal(""))

  /** Whether the text has a character above U+FFFF, for which Java needs two `char`s. */
  private def hasEmoji(text: UTF8String): Boolean = text.toString.exists(_.isSurrogate)

  /** If Spark mishandles an emoji in a pattern, it evaluates such a call, or such rows of it. */
  private def like = plain[Like]("like")
    .following(
      Behaviours.LikeEmoji,
      _.right match {
        case Literal(pattern: UTF8String, _) => hasEmoji(pattern)
        case _ => false
      })
    .options { e =>
      val isSure = e.right.isInstanceOf[Literal] || Behaviours.LikeEmoji.isUsual
      if (isSure) Nil else Seq("emoji_patterns" -> "unsure")
    }

  private def likeMany[T <: MultiLikeBase: ClassTag](name: String)(patterns: T => Seq[UTF8String]) =
    plain[T](name)
      .following(Behaviours.LikeEmoji, patterns(_).exists(p => p != null && hasEmoji(p)))
      .ignoring("patterns")
      .arguments(e => e.child +: patterns(e).filter(_ != null).map(Literal(_, StringType)))
      .options(e => Seq("has_null" -> patterns(e).contains(null).toString))

  /**
   * The option that tells the engine whether Spark changes case by ICU's language-neutral rules.
   * Spark does if ICU case mappings are on, unless the JVM's default language has special rules, as
   * Turkish has for the letter i.
   */
  private def caseRules: Options = {
    val icu = setting("spark.sql.icu.caseMappings.enabled", otherwise = false)
    val special = Set("az", "el", "hy", "lt", "tr")(Locale.getDefault.getLanguage)
    Seq("icu_root" -> (icu && !special).toString)
  }
}
