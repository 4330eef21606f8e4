package org.apache.spark.sql.accel.translate

import java.util.Locale

import scala.util.Try

import io.accel.proto.ParquetWrite

import org.apache.spark.sql.accel.shim.{SparkSettings, Variants}
import org.apache.spark.sql.accel.translate.known.KnownSettings
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils

/** How Spark's Parquet writer stores VARIANT columns. */
private[accel] object VariantWrites {
  private val Shreds = "spark.sql.variant.writeShredding.enabled"
  private val Infers = "spark.sql.variant.inferShreddingSchema"
  private val Forced = "spark.sql.variant.forceShreddingSchemaForTest"
  private val Annotates = "spark.sql.parquet.variant.annotateLogicalType.enabled"
  private val MaxWidth = "spark.sql.variant.shredding.maxSchemaWidth"
  private val MaxDepth = "spark.sql.variant.shredding.maxSchemaDepth"

  /** The most that the engine takes for the last two settings. */
  private val Limits = Seq(MaxWidth -> 1000, MaxDepth -> 200)

  /**
   * Whether Spark infers a schema as the engine does, by merging those of single values. Spark 4.3
   * ranks the fields by their counts instead, and has no such method.
   */
  private lazy val mergesSchemas = Try {
    val name = "org.apache.spark.sql.execution.datasources.parquet.InferVariantShreddingSchema"
    Utils.classForName[AnyRef](name).getDeclaredMethods.exists(_.getName == "schemaOf")
  }.getOrElse(false)

  def holdVariant(columns: Seq[Attribute]): Boolean =
    columns.exists(_.dataType.existsRecursively(Variants.unapply))

  /** Refuses a write of VARIANT columns that the engine would store differently from Spark. */
  def check(
      columns: Seq[Attribute],
      options: Map[String, String],
      conf: SQLConf): Translated[Unit] =
    if (!holdVariant(columns)) Right(())
    else {
      def refuseShredding(test: Boolean, when: String) =
        refuseIf(shreds(conf) && test, s"shredding a VARIANT is not supported $when")
      for {
        _ <- KnownSettings.ofVariants.check(conf)
        _ <- options.keys
          .find(_.toLowerCase(Locale.ROOT).matches("spark\\.sql\\..*variant.*"))
          .map(key => s"the native Parquet writer does not support the option $key")
          .toLeft(())
        _ <- refuseIf(SparkSettings.isChanged(conf, Forced), s"$Forced is set")
        _ <- refuseShredding(!mergesSchemas, "on this release of Spark")
        _ <- each(Limits) { case (key, most) =>
          refuseShredding(number(conf, key) > most, s"when $key is over $most")
        }
      } yield ()
    }

  def describe(columns: Seq[Attribute], conf: SQLConf, write: ParquetWrite.Builder): Unit = {
    write.setAnnotatesVariants(SparkSettings.isTrue(conf, Annotates))
    if (holdVariant(columns) && shreds(conf)) {
      write.getVariantShreddingBuilder
        .setMaxColumns(number(conf, MaxWidth))
        .setMaxDepth(number(conf, MaxDepth))
    }
  }

  private def shreds(conf: SQLConf) = Seq(Shreds, Infers).forall(SparkSettings.isTrue(conf, _))

  private def number(conf: SQLConf, key: String) = SparkSettings.get(conf, key).fold(0)(_.toInt)
}
