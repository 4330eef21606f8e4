package org.apache.spark.sql.accel.translate.known

/** Spark's operators that call Python on Arrow batches. Some of them exist only on some lines. */
private object KnownPython {
  private val Settings = """debug.maxToStringFields execution.arrow.maxRecordsPerBatch
    execution.arrow.useLargeVarTypes
    execution.arrow.pythonUDF.columnarInput.enabled execution.usePartitionEvaluator
    pyspark.udf.profiler pyspark.worker.logging.enabled session.timeZone"""

  val Operators: Seq[KnownClass] =
    Seq(known("ArrowEvalPythonExec", "udfs resultAttrs child evalType")) ++
      Seq("MapInPandasExec", "MapInArrowExec", "PythonMapInArrowExec").map {
        known(_, "func output child profile").without("isBarrier", "barrier execution")
      } ++
      Seq("FlatMapGroupsInPandasExec", "FlatMapGroupsInArrowExec").map {
        known(_, "groupingAttributes func output child")
      }

  private def known(name: String, fields: String) = KnownClass(
    s"org.apache.spark.sql.execution.python.$name",
    words(fields),
    new KnownSettings(Settings))
}
