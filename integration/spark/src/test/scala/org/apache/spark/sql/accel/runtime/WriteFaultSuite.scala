package org.apache.spark.sql.accel.runtime

import java.io.{File, IOException, OutputStream}
import java.net.URI
import java.util.concurrent.atomic.{AtomicInteger, AtomicLong}

import org.apache.hadoop.fs.{Path, RawLocalFileSystem}
import org.apache.hadoop.fs.permission.FsPermission

import org.apache.spark.TaskContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.testing.Writing
import org.apache.spark.sql.functions.{col, expr}

/** Writes whose tasks fail after some of their files are out. */
class WriteFaultSuite extends RuntimeSuite with Writing {
  import WriteFaultSuite._

  override protected def applicationSettings: Map[String, String] = FaultSuite.Settings

  private val Rows = 300000L

  /** Large enough that files are written while rows still come. */
  private def inFiles(numbers: DataFrame) =
    numbers.withColumn("noise", expr("xxhash64(id)")).write.option("maxRecordsPerFile", 20000)

  private def assertWhole(path: String): Unit = {
    val totals = onSpark(spark.read.parquet(path).selectExpr("count(*)", "sum(id)").head())
    assert(totals.toSeq == Seq(Rows, Rows * (Rows - 1) / 2))
    assert(dataFiles(path).size == Rows / 20000)
    assert(!new File(path, "_temporary").exists())
  }

  test("a retried task leaves only its last attempt's files, and counts only those") {
    val path = tempPath()
    val flaky = numbers(spark, Rows, 1) { id =>
      if (id == 290000 && TaskContext.get().attemptNumber() == 0) {
        partialFiles.set(countFiles(new File(path)))
        throw new IOException("flaky")
      }
    }
    val written = new AtomicLong
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
        written.addAndGet(end.taskMetrics.outputMetrics.recordsWritten)
    }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    try assertWrittenNatively(writesOf(inFiles(flaky).parquet(path)))
    finally spark.sparkContext.removeSparkListener(listener)
    assert(partialFiles.get > 0 && written.get == Rows)
    assertWhole(path)
    assertNothingLeft()
  }

  test("a query's error is Spark's own, and the table stays as it was") {
    val path = tempPath()
    def overwrite(value: String) =
      inFiles(spark.range(0, Rows, 1, 1).select(expr(value).as("id"), expr("1").as("p")).toDF())
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("p")
        .parquet(path)
    assertWrittenNatively(writesOf(overwrite("id")))
    val before = filesUnder(path).toSet
    assert(checkWriteFails(_ => overwrite("id div (290000 - id)")).last == "DIVIDE_BY_ZERO")
    assert(filesUnder(path).toSet == before)
    assertNothingLeft()
  }

  test("another file system is written through Hadoop, and its errors fail the task") {
    def write(path: String, failures: Int) = {
      failuresLeft.set(failures)
      inFiles(spark.range(0, Rows, 1, 1).select(col("id")))
        .mode("append")
        .option("fs.brittle.impl", classOf[BrittleFileSystem].getName)
        .parquet(s"brittle://$path")
    }
    val (once, always) = (tempPath(), tempPath())
    assertWrittenNatively(writesOf(write(once, failures = 1)))
    assert(failuresLeft.get < 0)
    assertWhole(once)
    assert(checkWriteFails(_ => write(always, 99)) == Seq("TASK_WRITE_FAILED"))
    assert(filesUnder(always).isEmpty)
    assertNothingLeft()
  }
}

object WriteFaultSuite {
  private val partialFiles = new AtomicInteger
  private val failuresLeft = new AtomicInteger

  private def countFiles(file: File): Int =
    Option(file.listFiles()).fold(1)(_.map(countFiles).sum)

  /** The local disk under another scheme, on which a task's third file may take no bytes. */
  class BrittleFileSystem extends RawLocalFileSystem {
    override def getUri: URI = URI.create("brittle:///")

    override protected def createOutputStreamWithMode(
        path: Path,
        append: Boolean,
        permission: FsPermission): OutputStream = {
      val out = super.createOutputStreamWithMode(path, append, permission)
      if (!path.getName.contains("-c002") || failuresLeft.getAndDecrement() <= 0) out
      else
        new OutputStream {
          override def write(byte: Int): Unit = throw new IOException("no room")
          override def close(): Unit = out.close()
        }
    }
  }
}
