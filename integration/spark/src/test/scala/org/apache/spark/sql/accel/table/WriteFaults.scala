package org.apache.spark.sql.accel.table

import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelTableWriteExec
import org.apache.spark.sql.accel.runtime.RuntimeSuite.signalSidecar
import org.apache.spark.sql.accel.testing.ExecutedPlan

/** Faults in the middle of a write must leave the table as they do on plain Spark. */
trait WriteFaults extends TableSuite {
  private val Count = 60000

  protected def create(columns: String, partitioned: Boolean, mergesOnRead: Boolean): String

  /** Declares a test of two equal tables, once for each way in which the format changes rows. */
  private def inBothModes(name: String)(body: Twins => Unit): Unit =
    for ((mode, mergesOnRead) <- Seq("copy-on-write" -> false, "merge-on-read" -> true)) {
      val rows = s"INSERT INTO $$t SELECT id, md5(string(id)) FROM range(0, $Count, 1, 1)"
      def table = create("id BIGINT, text STRING", partitioned = false, mergesOnRead)
      test(s"$name: $mode")(body(new Twins(table, rows)))
    }

  /** Defines the function `trip`, which returns its argument and runs `fault` once, late in the write. */
  private def arm(fault: => Unit): Unit = {
    WriteFaults.fault = () => fault
    WriteFaults.calls.set(0)
    spark.udf.register("trip", WriteFaults.trip(Count * 3 / 4))
  }

  private val Update = "UPDATE $t SET text = upper(trip(text)) WHERE id % 10 > 0"

  private def update(table: String, settings: (String, String)*): Seq[ExecutedPlan] =
    withConf(settings: _*)(plansOf(sql(Update.replace("$t", table))))

  inBothModes("a sidecar that is killed in mid-write loses no row, and counts none twice") {
    tables =>
      arm(())
      onSpark(update(tables.ofSpark))
      arm(signalSidecar("KILL"))
      val plans = update(tables.ofAccel, AccelConf.Rescue.key -> "true")
      assert(
        WriteFaults.calls.get >= Count * 9 / 10 && plans.exists(
          _.all[AccelTableWriteExec].nonEmpty))
      tables.compare()
      tables.compareHistory()
  }

  inBothModes("a task that fails leaves the table as it was") { tables =>
    for ((table, enabled) <- Seq(tables.ofSpark -> "false", tables.ofAccel -> "true")) {
      arm(throw new ArithmeticException("tripped"))
      withConf(AccelConf.Enabled.key -> enabled) {
        assert(errorOf(Update.replace("$t", table)).last == classOf[ArithmeticException].getName)
      }
    }
    tables.compare()
    tables.compareHistory()
  }

  inBothModes("a conflicting commit wins, and the write fails with the format's error") { tables =>
    val errors = Seq(tables.ofSpark -> "false", tables.ofAccel -> "true").map {
      case (table, enabled) =>
        val rival = spark.newSession()
        arm {
          // A task's thread may not start a query, and a thread of its own inherits nothing.
          val other = new Thread(
            null,
            () => rival.sql(s"DELETE FROM $table WHERE id % 2 = 0"): Unit,
            "rival",
            0,
            false)
          other.start()
          other.join()
        }
        withConf(AccelConf.Enabled.key -> enabled)(errorOf(Update.replace("$t", table)))
    }
    assert(
      errors.head == errors.last && errors.head.last.matches(
        ".*(CONCURRENT|Concurrent|Validation).*"))
    tables.compare()
    tables.compareHistory()
  }
}

private object WriteFaults {
  @volatile var fault: () => Unit = _
  val calls = new AtomicInteger

  def trip(at: Int): String => String = { text =>
    if (calls.incrementAndGet() == at) fault()
    text
  }
}
