package org.apache.spark.sql.accel.shim

/**
 * A part of Accel that can be turned off alone, if it does not link to the running Spark.
 *
 * @param classes the part's classes, as the starts of their names within Accel's package
 */
private[accel] final case class Part(name: String, classes: String*)

/**
 * Lists the code that runs once a query has native nodes, when it is too late to fall back. The code
 * that plans a query is not here, since `Guard` catches its errors.
 */
private[accel] object Part {
  val Shuffles: Part = Part(
    "shuffles",
    "exec.AccelShuffleExchangeExec",
    "exec.shuffle.",
    "shim.MapOutputWriter",
    "shim.PlanNodes$ShuffleNode",
    "shim.RowChecksums",
    "shim.Shuffle",
    "translate.Exchanges$"
  )
  val Broadcasts: Part = Part("broadcasts", "exec.AccelBroadcastExchangeExec")
  val TextScans: Part = Part("scans of text files", "exec.scan.text.")
  val Scans: Part = Part("scans", "exec.scan.", "search.Entries", "search.ScanIndex")
  val Writes: Part = Part(
    "writes",
    "exec.AccelTableWriteExec",
    "exec.AccelWriteFilesExec",
    "exec.write.",
    "shim.ParquetLibrary",
    "shim.PlanNodes$WriteFilesNode",
    "shim.WriteTasks",
    "table.File",
    "table.TableWrite",
    "translate.TextWrites$",
    "translate.VariantWrites$",
    "translate.WriteLayout",
    "translate.Writes$"
  )
  val Caches: Part = Part("caches", "exec.cache.")
  val Python: Part = Part("Python functions", "boundary.arrow.", "exec.python.")
  val Profiles: Part = Part("query profiles", "profile.")

  /** What every native query needs. Without it, Accel is off. */
  val Engine: Part = Part(
    "queries",
    "Accel",
    "Redaction",
    "Spelling",
    "boundary.",
    "exec.",
    "frame.",
    "plan.AccelColumnarRule",
    "plan.AccelExtensions",
    "plan.Fallbacks$",
    "plan.Guarded$",
    "plan.ObservedStageExec",
    "plan.rewrite.HeldShuffleExec",
    "plan.rewrite.SpreadJoinExec",
    "pool.",
    "rescue.",
    "runtime.",
    "shim.",
    "sidecar.",
    "table.CheckConstraints",
    "table.CountRows",
    "table.MatchOnce",
    "translate.Interpreted",
    "translate.PlanWriter",
    "translate.WholeStage$",
    "translate.functions.Call",
    "translate.functions.JsonTupleRows",
    "translate.functions.VariantExplodeRows"
  )

  /** A class belongs to the first of these that lists it. */
  val All: Seq[Part] =
    Seq(Shuffles, Broadcasts, TextScans, Scans, Writes, Caches, Python, Profiles, Engine)
}
