package org.apache.spark.sql.accel.translate.functions

import java.util.Locale

import scala.reflect.ClassTag

import org.apache.spark.sql.accel.translate.refuseIf
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.objects.Invoke
import org.apache.spark.sql.catalyst.expressions.url.ParseUrlEvaluator
import org.apache.spark.sql.catalyst.util.CharVarcharCodegenUtils
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StringType
import org.apache.spark.unsafe.types.{ByteArray, UTF8String}

/** Functions of strings and binary values. */
private[functions] object TextFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[Like]("like"),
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
    plain[RegExpInStr]("regexp_instr"),
    plain[StringLocate]("locate").when(!_.start.nullable, "its start position may be null"),
    plain[Elt]("elt").when(
      e => e.children.head.deterministic || e.children.tail.forall(_.children.isEmpty),
      "its index is not deterministic"),
    plain[UnBase64]("unbase64")
      .when(!_.failOnError, "it has to validate its input, as in to_binary"),
    plain[StringSplit]("split").when(
      _ => !SQLConf.get.getConf(SQLConf.LEGACY_TRUNCATE_FOR_EMPTY_REGEX_SPLIT),
      s"${SQLConf.LEGACY_TRUNCATE_FOR_EMPTY_REGEX_SPLIT.key} is true"),
    plain[ElementAt]("split_part")
      .when(isSplitPart, "it is used other than as a part of split_part")
      .arguments(e => e.left.children :+ e.right),
    likeMany[LikeAny]("like_any")(_.patterns),
    likeMany[LikeAll]("like_all")(_.patterns),
    likeMany[NotLikeAny]("not_like_any")(_.patterns),
    likeMany[NotLikeAll]("not_like_all")(_.patterns),
    plain[FormatString]("format_string")
      .when(e => e.children.head.foldable && !e.nullable, "its format is not a constant"),
    invoked[ParseUrlEvaluator]("parse_url").ignoring("url", "extractPart", "pattern"),
    isValidUtf8,
    static[ByteArray]("lpad", "lpad"),
    static[ByteArray]("rpad", "rpad"),
    static[Base64]("encode", "base64"),
    static[Encode]("encode", "encode"),
    static[StringDecode]("decode", "decode"),
    static[UrlCodec.type]("encode", "url_encode"),
    static[UrlCodec.type]("decode", "url_decode"),
    static[ExpressionImplUtils]("isLuhnNumber", "luhn_check"),
    static[ExpressionImplUtils]("validateUTF8String", "validate_utf8"),
    static[ExpressionImplUtils]("tryValidateUTF8String", "try_validate_utf8"),
    static[CharVarcharCodegenUtils]("readSidePadding", "read_side_padding"),
    static[CharVarcharCodegenUtils]("charTypeWriteSideCheck", "char_type_write_side_check"),
    static[CharVarcharCodegenUtils]("varcharTypeWriteSideCheck", "varchar_type_write_side_check")
  )

  /** Whether `e` is the replacement of Spark's `SplitPart`: `element_at` of a split string. */
  private def isSplitPart(e: ElementAt): Boolean =
    e.left.isInstanceOf[StringSplitSQL] && !e.failOnError &&
      e.defaultValueOutOfBound.contains(Literal(""))

  private def likeMany[T <: MultiLikeBase: ClassTag](name: String)(patterns: T => Seq[UTF8String]) =
    plain[T](name)
      .ignoring("patterns")
      .arguments(e => e.child +: patterns(e).filter(_ != null).map(Literal(_, StringType)))
      .options(e => Seq("has_null" -> patterns(e).contains(null).toString))

  /**
   * Spark's `IsValidUTF8` becomes an `Invoke` of `isValid` on the string itself. The target is not
   * a constant evaluator object, so `FunctionTable.invoked` cannot make this entry.
   */
  private def isValidUtf8 = Entry[Invoke](
    Key(classOf[Invoke]),
    "is_valid_utf8",
    _.children,
    _ => None,
    guard = e =>
      refuseIf(
        e.functionName != "isValid" || e.targetObject.dataType != StringType,
        FunctionNames.unsupported(e))
  )

  /**
   * The option that tells the engine whether Spark changes case by ICU's language-neutral rules.
   * Spark does if ICU case mappings are on, unless the JVM's default language has special rules, as
   * Turkish has for the letter i.
   */
  private def caseRules: Options = {
    val special = Set("az", "el", "hy", "lt", "tr")(Locale.getDefault.getLanguage)
    Seq("icu_root" -> (SQLConf.get.getConf(SQLConf.ICU_CASE_MAPPINGS_ENABLED) && !special).toString)
  }
}
