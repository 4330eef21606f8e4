package org.apache.spark.sql.accel.runtime

import java.io.{File, RandomAccessFile}
import java.net.URI
import java.nio.file.Files
import java.util.concurrent.atomic.AtomicInteger

import scala.concurrent.{ExecutionContext, Future}
import scala.util.Using

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.hadoop.fs.RawLocalFileSystem

import org.apache.spark.{
  MapOutputTrackerMaster,
  SparkContext,
  SparkEnv,
  SparkException,
  TaskContext
}
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.accel.testing.Answers
import org.apache.spark.sql.functions.{col, udf}

/** Bad files, failing tasks and cancelled jobs, with a healthy sidecar. */
class FaultSuite extends RuntimeSuite {
  import FaultSuite._

  override protected def applicationSettings: Map[String, String] = Settings

  private def ids(name: String, rows: Long = 50000): File =
    filesUnder(table(name, spark.range(0, rows, 1, 1).selectExpr("id", "id % 1 as zero")))
      .filter(_.getName.endsWith(".parquet"))
      .head

  private def overwrite(file: File, offset: Long, length: Int): Unit =
    Using.resource(new RandomAccessFile(file, "rw")) { open =>
      open.seek(offset)
      open.write(Array.fill[Byte](length)(-1))
    }

  private def truncate(file: File): Unit =
    Using.resource(new RandomAccessFile(file, "rw"))(_.setLength(file.length / 2))

  /** A join with 10^12 result rows, which ends only if it is stopped. */
  private def endless(): DataFrame = {
    ids("many", 1000000)
    spark.sql("select a.id as x, b.id as y from many a join many b on a.zero = b.zero")
  }

  for (interrupt <- Seq(false, true)) {
    test(s"a cancelled job stops its fragments, with interruption $interrupt") {
      val query = endless().selectExpr("max(x + y)")
      val job = Future {
        spark.sparkContext.setJobGroup("endless", "", interrupt)
        query.collect()
      }(ExecutionContext.global)
      // Wait for fragments in two successive heartbeats, so that the join, and not a scan, is
      // running.
      eventually {
        val first = Sidecar.connection().heartbeat
        eventually(assert(Sidecar.connection().heartbeat ne first))
        assert(first.getFragments > 0 && Sidecar.connection().heartbeat.getFragments > 0)
      }
      spark.sparkContext.cancelJobGroup("endless")
      eventually(assert(job.value.exists(_.isFailure)))
      planOf(query).assertNativeSoFar()
      assertNothingLeft()
    }
  }

  test("a consumer that stops early stops the fragment") {
    val query = endless()
    assert(query.rdd.take(3).length == 3)
    val limited = query.limit(3)
    assert(limited.collect().length == 3)
    planOf(limited).assertNative()
    assertNothingLeft()
  }

  test("a reader on a thread of its own is left behind safely") {
    assert(endless().rdd.pipe("cat").take(3).length == 3)
    eventually {
      System.gc()
      assert(!mappings.exists(_.contains("memfd:")))
    }
    assertNothingLeft()
  }

  for ((damage, harm, condition) <- Seq[(String, File => Unit, String)](
      ("truncated", truncate, "FAILED_READ_FILE"),
      ("corrupt", overwrite(_, 4, 200), "FAILED_READ_FILE"),
      ("missing", _.delete(), "FAILED_READ_FILE.FILE_NOT_EXIST"))) {
    test(s"a $damage Parquet file is named") {
      val file = ids("damaged")
      harm(file)
      val query = spark.sql("select sum(id) from damaged")
      val failure = intercept[SparkException](query.collect())
      assert(Errors.condition(failure).startsWith(condition))
      assert(failure.getMessage.contains(file.getName))
      planOf(query).assertNativeSoFar()
      assertNothingLeft()
    }
  }

  for ((damage, harm) <- Seq[(String, File => Unit)](
      "truncated" -> truncate,
      "corrupt" -> (file => overwrite(file, file.length / 2, 8)),
      "missing" -> (_.delete()))) {
    test(s"a $damage shuffle block is computed again") {
      def shuffleFiles = SparkEnv.get.blockManager.diskBlockManager.getAllFiles().toSet
      val before = shuffleFiles
      val query = totals(numbers(spark, 10000, 2)(id => if (id == 0) starts.incrementAndGet()))
      starts.set(0)
      val rows = query.rdd
      val expected = rows.collect().toSet
      (shuffleFiles -- before).filter(_.getName.endsWith(".data")).foreach(harm)
      assert(rows.collect().toSet == expected && expected.size == 1000)
      assert(starts.get > 1)
      assertNothingLeft()
    }
  }

  test("a retried map task neither loses nor doubles rows") {
    assertAdapted(checkAnswer(totals(numbers(spark, 100000, 2) { id =>
      if (id % 50000 == 40000 && TaskContext.get().attemptNumber() == 0) sys.error("first attempt")
    })))
    assertNothingLeft()
  }

  test("a map task that is killed half way, as the slower of two attempts is, leaves no rows") {
    assertAdapted(checkAnswer(totals(numbers(spark, 100000, 2) { id =>
      val task = TaskContext.get()
      if (id == 40000 && task.attemptNumber() == 0) {
        SparkContext.getActive.get.killTaskAttempt(task.taskAttemptId(), interruptThread = false)
        while (!task.isInterrupted()) Thread.sleep(10)
      }
    })))
    assertNothingLeft()
  }

  test("an error in a function that Spark evaluates for the sidecar is the task's own") {
    ids("plain")
    val failing = udf((id: Long) => if (id == 777) sys.error("unlucky") else id)
    val query = totals(spark.table("plain").select(failing(col("id")).as("id")))
    val failure = intercept[SparkException](query.collect())
    assert(Errors.condition(failure) == "FAILED_EXECUTE_UDF")
    assert(ExceptionUtils.getRootCause(failure).getMessage == "unlucky")
    assertNothingLeft()
  }

  test("errors of a query have Spark's class and message") {
    ids("plain")
    for (column <- Seq(
        "id / zero",
        "id + 9223372036854775800",
        "cast(id as tinyint)",
        "id % zero")) {
      def error(enabled: Boolean) = withConf(AccelConf.Enabled.key -> enabled.toString) {
        val e = intercept[Exception](spark.sql(s"select max($column) from plain").collect())
        e.toString
      }
      assert(error(enabled = true) == error(enabled = false))
    }
    Answers
      .compareErrors(spark, "DIVIDE_BY_ZERO")(spark.sql("select id / zero from plain"))
      .assertNativeSoFar()
  }

  test("a file with no local path is read through Hadoop") {
    val file = ids("plain", 1000000)
    checkNative(totals(spark.read.parquet(s"remote://${file.getPath}")))
    assertNothingLeft()
  }

  test("a remote file that has gone is an error, or is ignored, as Spark's settings say") {
    val file = ids("plain")
    val remote = spark.read.parquet(s"remote://${file.getPath}")
    file.delete()
    Answers
      .compareErrors(spark, "FAILED_READ_FILE.FILE_NOT_EXIST")(totals(remote))
      .assertNativeSoFar()
    withConf("spark.sql.files.ignoreMissingFiles" -> "true")(
      checkNative(remote.selectExpr("sum(id)")))
  }

  // The remaining tests come last, because they replace the shared Spark application.
  test("two attempts that both commit the same map output give its rows once") {
    // Only with this protocol do the attempts of a task share a file name.
    inApplication("spark.shuffle.useOldFetchProtocol" -> "true") { spark =>
      val query = totals(numbers(spark, 10000, 2)(id => if (id == 0) starts.incrementAndGet()))
      starts.set(0)
      val rows = query.rdd
      val expected = rows.collect().toSet
      val tracker = SparkEnv.get.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
      tracker.shuffleStatuses.keys.foreach(tracker.unregisterAllMapAndMergeOutput)
      assert(rows.collect().toSet == expected && expected.size == 1000)
      assert(starts.get == 2)
      assertAdapted(Answers.compare(spark, ordered = false)(totals(numbers(spark, 10, 2)(_ => ()))))
    }
  }

  test("a disk that takes no more is an error that names the file") {
    inApplication(AccelConf.SidecarPath.key -> script("""ulimit -f 40000; accel "$@"""")) { spark =>
      val noise = numbers(spark, 3000000, 1)(_ => ()).rdd.map(_ => (math.random(), math.random()))
      val query = spark.createDataFrame(noise).repartition(2, col("_1")).selectExpr("max(_1 + _2)")
      val failure = intercept[SparkException](query.collect())
      val message = ExceptionUtils.getRootCause(failure).getMessage
      val folder = SparkEnv.get.blockManager.diskBlockManager.localDirs.head
      assert(message.contains("file too large") && message.contains(folder.getName))
      assert(filesUnder(folder.getPath).forall(file => Files.size(file.toPath) < (1 << 20)))
      assertNothingLeft()
    }
  }
}

object FaultSuite {
  val Settings: Map[String, String] = Map(
    "spark.master" -> "local[2,2]",
    "spark.unsafe.exceptionOnMemoryLeak" -> "true",
    "spark.hadoop.fs.remote.impl" -> classOf[RemoteFileSystem].getName)

  private val starts = new AtomicInteger
}

/** The local disk under a scheme that the sidecar cannot open. */
class RemoteFileSystem extends RawLocalFileSystem {
  override def getUri: URI = URI.create("remote:///")
}
