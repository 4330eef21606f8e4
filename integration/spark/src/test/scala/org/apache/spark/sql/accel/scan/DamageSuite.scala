package org.apache.spark.sql.accel.scan

import java.io.File
import java.nio.{ByteBuffer, ByteOrder}
import java.nio.file.Files

import org.apache.hadoop.fs.ChecksumException

import org.apache.spark.sql.accel.testing.{Answers, SparkVersion}

/** Local files that have changed since Spark wrote them, and values that Spark itself misreads. */
class DamageSuite extends ScanSuite {
  private val Plain = Seq(
    "spark.sql.parquet.compression.codec" -> "none",
    "parquet.enable.dictionary" -> "false",
    "parquet.page.row.count.limit" -> "2000"
  ) ++ groupsOf(20000)

  /** A table of one file, whose values can be found among its bytes. */
  private final class Stored(count: Long, columns: String*) {
    private val folder = withConf(Plain: _*)(table("stored", rows(count, columns: _*)))
    private val file = parquetFiles(folder).head
    private val bytes = Files.readAllBytes(file.toPath)
    private val schema = spark.table("stored").schema

    def read = spark.read.schema(schema).parquet(folder)
    def size: Int = bytes.length
    def first(value: Long): Int = bytes.indexOfSlice(encoded(value))
    def last(value: Long): Int = bytes.lastIndexOfSlice(encoded(value))
    def flip(at: Int): Unit = write(bytes.updated(at, (bytes(at) ^ 1).toByte))
    def replace(value: Long, by: Long): Unit = write(bytes.patch(first(value), encoded(by), 8))
    def dropChecksums(): Unit = assert(new File(folder, s".${file.getName}.crc").delete())

    private def write(changed: Array[Byte]): Unit = Files.write(file.toPath, changed)
    private def encoded(value: Long) =
      ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array()
  }

  private val Base = 7000000000000L
  private def numbers = new Stored(60000, "int(id) AS id", s"id + $Base AS v")

  test("a flipped bit in a value, a page header or the footer fails as in Spark") {
    val stored = numbers
    assert(total(checkDecoded(stored.read.selectExpr("sum(id)", "sum(v)")), "scannedRows") == 60000)
    // The last copy of the least value is in the footer's statistics.
    for (at <- Seq(stored.first(Base + 35123), 10, stored.last(Base), stored.size - 20)) {
      stored.flip(at)
      checkUnreadable("NO_HINT")(stored.read.selectExpr("sum(id)", "sum(v)"))
    }
  }

  test("ignoreCorruptFiles drops the whole of a damaged row group, as in Spark") {
    val stored = numbers
    stored.flip(stored.first(Base + 39123))
    withConf("spark.sql.files.ignoreCorruptFiles" -> "true") {
      val plan = checkNative(stored.read.selectExpr("count(id)", "sum(v)"))
      assert(total(plan, "hostSplits") == 1)
    }
  }

  test("with no .crc file, neither engine notices") {
    val stored = numbers
    stored.flip(stored.first(Base + 35123))
    stored.dropChecksums()
    checkDecoded(stored.read.selectExpr("sum(v)"))
  }

  test("Accel may succeed where the damage is in rows that do not reach the result") {
    val stored = numbers
    def query = stored.read.where("id & 65535 > 59990")
    val sound = onSpark(query.collect().toSeq)
    stored.flip(stored.first(Base + 35123))
    val unreadable =
      if (SparkVersion.since("4.0")) "FAILED_READ_FILE.NO_HINT"
      else classOf[ChecksumException].getName
    assert(onSpark(Answers.conditionOf(query)).contains(unreadable))
    assert(query.collect().toSeq == sound)
  }

  test("where statistics leave NaN out, Spark's answer depends on pushdown") {
    val stored = new Stored(3, "double(id + 1) / 8 AS x")
    stored.replace(java.lang.Double.doubleToLongBits(0.25), 0x7ff8000000000000L)
    stored.dropChecksums()
    def found = stored.read.where("x > 1").collect().length
    assert(onSpark(found) == 0)
    assert(onSpark(withConf("spark.sql.parquet.filterPushdown" -> "false")(found)) == 1)
    assert(found == 1)
  }

  test("Spark's substring of a character that is cut short depends on the next row") {
    assume(spark.version.startsWith("4.1."))
    val stored = new Stored(
      4,
      "element_at(array(string(X'61E2'), 'xx', string(X'61E2'), 'yy'), int(id) + 1) AS s")
    def ends = stored.read.selectExpr("hex(substring(s, 2, 1))").collect().map(_.getString(0)).toSeq
    val ofSpark = onSpark(ends)
    assert(ofSpark(0) != ofSpark(2))
    assert(ends == Seq("E2", "78", "E2", "79"))
  }
}
