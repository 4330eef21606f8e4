package org.apache.spark.sql.accel.exec.scan

import io.accel.proto.ParquetScan

import org.apache.spark.sql.accel.shim.{PlanNodes, SparkSettings, Variants}
import org.apache.spark.sql.accel.translate.{each, refuseIf, Rels, Translated}
import org.apache.spark.sql.accel.translate.functions.VariantFunctions
import org.apache.spark.sql.accel.translate.known.KnownSettings
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructField, StructType}

/** Tells the engine how to read the VARIANT columns of a Parquet scan. */
private object VariantColumns {
  private val ReadsShredded = "spark.sql.variant.allowReadingShredded"

  /** Spark derives the types of shredded columns from the file, and these settings alter them. */
  private val Assumed = Seq(
    SQLConf.PARQUET_BINARY_AS_STRING -> false,
    SQLConf.PARQUET_INFER_TIMESTAMP_NTZ_ENABLED -> true)

  /**
   * @param wanted the columns that the query reads
   * @param stored the same columns, as a table format names them in its files
   */
  def describe(
      wanted: StructType,
      stored: StructType,
      conf: SQLConf,
      scan: ParquetScan.Builder): Translated[Unit] =
    if (!wanted.existsRecursively(t => Variants.unapply(t) || PlanNodes.isVariantStruct(t)))
      Right(())
    else {
      val paths = pushedFields(stored)
      for {
        _ <- KnownSettings.ofVariants.check(conf)
        _ <- each(Assumed) { case (setting, value) =>
          refuseIf(
            conf.getConf(setting) != value,
            s"reading a VARIANT is not supported when ${setting.key} is ${!value}")
        }
        _ <- refuseIf(
          paths.map(_._2) != pushedFields(wanted).map(_._2),
          "the table's format hides the paths that are read from a VARIANT")
        _ <- each(paths) { case (field, position) =>
          VariantFunctions.pushedPath(field).map(scan.putVariantPaths(position, _))
        }
      } yield scan.setForbidsShredding(!SparkSettings.isTrue(conf, ReadsShredded))
    }

  /** The fields that stand for paths into a VARIANT, and their positions in `Rels.allFields`. */
  private def pushedFields(schema: DataType): Seq[(StructField, Int)] =
    Rels.allFields(schema).zipWithIndex.filter { case (field, _) =>
      PlanNodes.isVariantStruct(StructType(Seq(field)))
    }
}
