package org.apache.spark.sql.accel.sql

import java.io.File

import org.apache.spark.sql.accel.testing.{AccelSuite, SqlCase}

/** Runs each file of `integration/conformance/cases`. */
class SqlCaseSuite extends AccelSuite {
  private val files =
    new File("../conformance/cases").listFiles().filter(_.getName.endsWith(".sql"))

  for (file <- files.sorted) {
    test(file.getName.stripSuffix(".sql")) {
      val sqlCase = SqlCase.read(file.toPath)
      val skipped = sqlCase.run(spark)
      val lines = s"Spark ${spark.version} rejects the lines ${skipped.map(_.line).mkString(", ")}"
      if (skipped.nonEmpty) info(lines)
      assume(sqlCase.statements.diff(skipped).exists(_.isQuery), lines)
    }
  }
}
