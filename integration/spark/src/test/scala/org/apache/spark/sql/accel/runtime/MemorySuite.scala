package org.apache.spark.sql.accel.runtime

import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.memory.{MemoryConsumer, MemoryMode}
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelExec
import org.apache.spark.sql.accel.pool.PrivatePool
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.execution.SortExec
import org.apache.spark.sql.functions.{broadcast, col, lit}

/** Spark's operators and the sidecar's, in one task and with a small pool. */
abstract class MemorySuite(poolSettings: (String, String)*) extends RuntimeSuite {
  override protected def applicationSettings: Map[String, String] = Map(
    "spark.memory.offHeap.size" -> MemorySuite.PoolBytes.toString,
    "spark.buffer.pageSize" -> "1m",
    "spark.unsafe.exceptionOnMemoryLeak" -> "true"
  ) ++ poolSettings

  /** Either engine alone can sort this many rows within the pool, but both at once cannot. */
  protected val Rows = 70000L

  protected def wide(numbers: DataFrame): DataFrame =
    numbers.withColumn("padding", lit("x" * 1000))

  /**
   * Hides `frame` behind an RDD, so that one task runs its plan and a separately made plan above.
   */
  protected def fence(frame: DataFrame): DataFrame =
    frame.queryExecution.sparkSession
      .internalCreateDataFrame(frame.queryExecution.toRdd, frame.schema)

  protected def onSpark(frame: => DataFrame): DataFrame =
    withConf(AccelConf.Enabled.key -> "false")(fence(frame))

  protected def source(rows: Long, partitions: Int = 1) = onSpark(
    wide(spark.range(0, rows, 1, partitions).toDF()))

  protected def down(frame: DataFrame) = frame.sortWithinPartitions(col("id").desc)
  protected def up(frame: DataFrame) = frame.sortWithinPartitions("id")

  /** Checks that the rows are all there in rising order. Returns the bytes spilled to disk. */
  protected def run(sorted: DataFrame, rows: Long): Long = {
    val spilled = new AtomicLong
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
        spilled.addAndGet(end.taskMetrics.diskBytesSpilled)
    }
    val sc = spark.sparkContext
    sc.addSparkListener(listener)
    try {
      val ids = sorted.queryExecution.toRdd.map(row =>
        row.getLong(0) + row.getUTF8String(1).numBytes - 1000)
      assert(ids.collect().sameElements(0L until rows))
      sc.listenerBus.waitUntilEmpty()
    } finally sc.removeSparkListener(listener)
    assertNothingLeft()
    spilled.get
  }

  protected def nativeSpill(sorted: DataFrame): Long = {
    val sorts: Seq[AccelExec] = planOf(sorted).native[SortExec]
    assert(sorts.length == 1, planOf(sorted).reasons)
    sorts.head.metrics("spillSize").value
  }

  test("either sort fits the pool alone") {
    assert(run(onSpark(up(source(Rows))), Rows) == 0)
    val native = up(source(Rows))
    assert(run(native, Rows) == 0 && nativeSpill(native) == 0)
  }

  test("native and Spark sorts in turn, in tasks side by side, all finish") {
    val rows = 3 * Rows
    val first = down(source(rows, partitions = 2))
    val second = fence(first)
    val third = fence(down(onSpark(up(second))))
    assert(run(up(onSpark(up(third))), rows) > 0)
    assert(nativeSpill(first) > 0)
  }
}

class PrivateMemorySuite extends MemorySuite {
  test("Spark's operators and column vectors stay on the heap") {
    assert(!spark.sessionState.conf.offHeapColumnVectorEnabled)
    assert(SparkEnv.get.memoryManager.tungstenMemoryMode == MemoryMode.ON_HEAP)
  }

  test("a fragment makes another of its task spill") {
    val below = down(source(Rows))
    run(up(fence(below)), Rows)
    assert(nativeSpill(below) > 0)
  }

  test("executors get their pool, and keep their heap, on a standalone cluster") {
    inCluster(executors = 1) { spark =>
      val seen = spark.sparkContext.range(0, 1, 1, 1).map { _ =>
        val pool = Sidecar.connection().pool
        (pool.isInstanceOf[PrivatePool], pool.bytes, SparkEnv.get.conf.get("spark.executor.memory"))
      }
      assert(seen.first() == ((true, 256L << 20, "600m")))
    }
  }
}

class SharedMemorySuite extends MemorySuite("spark.memory.offHeap.enabled" -> "true") {
  import MemorySuite._

  test("the sidecar makes Spark's sort spill") {
    val native = up(onSpark(down(source(Rows))))
    assert(run(native, Rows) > nativeSpill(native))
  }

  test("Spark's sort makes an idle fragment spill") {
    val native = down(source(Rows))
    val below = fence(native)
    run(onSpark(up(below)), Rows)
    assert(nativeSpill(native) > 0)
  }

  for (thread <- Seq("the task's thread", "another thread")) {
    test(s"a fragment that awaits its input spills for $thread") {
      granted.set(0)
      val (last, sameThread) = (Rows - 1, thread == "the task's thread")
      val native = up(onSpark(wide(numbers(spark, Rows, 1) { id =>
        if (id == last) acquire(PoolBytes * 3 / 4, sameThread)
      })))
      assert(run(native, Rows) > 0 && nativeSpill(native) > 0)
      assert(granted.get == PoolBytes * 3 / 4)
    }
  }

  test("a broadcast table is charged to the executor, until its sidecar is lost") {
    table("keys", spark.range(0, 300000, 1, 1).selectExpr("id % 10 as key", "id"))
    val joined = spark.table("keys").join(broadcast(spark.table("keys")), "key")
    val connection = Sidecar.connection()
    val whileProbing = joined.queryExecution.toRdd.mapPartitions(_.take(1)).map { _ =>
      try charged
      finally RuntimeSuite.signalSidecar("KILL")
    }
    assert(whileProbing.collect().head > 300000 * 8)
    planOf(joined).assertNative()
    eventually(assert(connection.isLost && charged == 0))
  }
}

private object MemorySuite {
  val PoolBytes = 128L << 20
  val granted = new AtomicLong

  def charged: Long = SparkEnv.get.memoryManager.offHeapStorageMemoryUsed

  /** Asks for memory as one of the task's operators would, and gives it back. */
  def acquire(bytes: Long, sameThread: Boolean): Unit = {
    val consumer = new MemoryConsumer(TaskContext.get().taskMemoryManager(), MemoryMode.OFF_HEAP) {
      override def spill(size: Long, trigger: MemoryConsumer): Long = 0
    }
    val ask = new Thread(() => granted.set(consumer.acquireMemory(bytes)))
    if (sameThread) ask.run() else ask.start()
    ask.join()
    consumer.freeMemory(granted.get)
  }
}
