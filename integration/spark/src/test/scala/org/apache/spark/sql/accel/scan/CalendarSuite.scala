package org.apache.spark.sql.accel.scan

import scala.util.Using

import org.apache.hadoop.fs.Path
import org.apache.parquet.example.data.simple.SimpleGroup
import org.apache.parquet.hadoop.example.ExampleParquetWriter
import org.apache.parquet.schema.MessageTypeParser

import org.apache.spark.sql.accel.testing.SparkVersion

/** Ancient dates and timestamps in files that do not say which calendar they use. */
class CalendarSuite extends ScanSuite {
  private val Ancient = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME"

  /** A file without dictionaries. Its row 1 lies in the year 1000, and its row 2 in 1970. */
  private lazy val path: String = {
    val file = tempPath()
    val schema = MessageTypeParser.parseMessageType("""message m {
      required int32 id; required int32 day (DATE); required int32 number;
      required int64 at (TIMESTAMP(MICROS, true)); required int64 local (TIMESTAMP(MILLIS, false));
    }""")
    val builder = ExampleParquetWriter.builder(new Path(file)).withType(schema)
    Using.resource(builder.withDictionaryEncoding(false).build()) { writer =>
      for ((id, day) <- Seq(1 -> -354000, 2 -> 5)) {
        val millis = day * 86400000L
        val row = new SimpleGroup(schema).append("id", id).append("day", day).append("number", day)
        writer.write(row.append("at", millis * 1000).append("local", millis))
      }
    }
    file
  }

  private def under(mode: String) = spark.read.option("datetimeRebaseMode", mode)

  test("an ancient value fails the query even in a row that the filter drops") {
    for (column <- Seq("day", "at")) {
      def query(mode: String) = under(mode).parquet(path).where("id = 2").select(column)
      checkFails(Ancient)(query("EXCEPTION"))
      checkDecoded(query("CORRECTED"))
    }
    checkDecoded(under("EXCEPTION").parquet(path).where("id = 3"))
  }

  test("a timestamp without a zone, and columns that are read as other types") {
    for (mode <- Seq("EXCEPTION", "LEGACY")) {
      checkDecodedIf(SparkVersion.since("4.0"))(under(mode).parquet(path).select("local"))
      checkSameOutcome(under(mode).schema("local INTERVAL DAY TO SECOND").parquet(path))
      checkSameOutcome(under(mode).schema("number DATE").parquet(path))
    }
  }

  test("an option with an invalid mode is left to Spark, which needs it only for some files") {
    val bySpark = table("days", rows(3, "date_from_unix_date(int(id)) AS day"))
    for (mode <- Seq("legacy", "never")) {
      val plan = checkAnswer(under(mode).parquet(bySpark))
      assert(plan.reasons.exists(_.contains(s"rebase mode $mode")), plan)
    }
  }
}
