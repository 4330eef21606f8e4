package org.apache.spark.sql.accel.sql

import org.apache.spark.sql.accel.testing.{AccelSuite, Answers, SparkApi}
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.types.{CharType, DataType, VarcharType}

/**
 * The internal expressions behind `dropna` and CHAR length checks, which a SQL case cannot call.
 */
class CleaningSuite extends AccelSuite {
  private lazy val rows = spark.read.parquet(
    table(
      "untidy",
      spark.sql("""
    SELECT * FROM VALUES (1, 1D, 1F, 'é'), (NULL, double('NaN'), 2F, 'éab'),
      (3, NULL, float('NaN'), 'éa   '), (NULL, double('NaN'), NULL, NULL) AS t(i, d, f, s)""")
    ))

  test("dropna counts the values that are neither null nor NaN") {
    for (least <- Seq(1, 3)) checkNative(rows.na.drop(least))
  }

  test("CHAR and VARCHAR columns are padded, trimmed and checked for writing") {
    def checked(types: DataType*) = rows.select(types.map { dataType =>
      val text = rows.queryExecution.analyzed.output.last
      SparkApi.column(CharVarcharUtils.stringLengthCheck(text, dataType))
    }: _*)
    checkNative(checked(CharType(3), VarcharType(3)))
    Answers.compareErrors(spark, "EXCEED_LIMIT_LENGTH")(checked(CharType(2))).assertNativeSoFar()
  }
}
