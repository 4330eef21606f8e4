package org.apache.spark.sql.accel.runtime

import java.util.concurrent.ThreadLocalRandom

import org.apache.spark.{SparkEnv, SparkException, TaskContext}
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.exec.AccelShuffleExchangeExec
import org.apache.spark.sql.accel.testing.Answers
import org.apache.spark.sql.execution.ProjectExec
import org.apache.spark.sql.functions.{col, udf}
import org.apache.spark.sql.internal.SQLConf

/** A map stage that has to run again after a part of its output has been read. */
class LostMapOutputSuite extends RuntimeSuite {
  import LostMapOutputSuite._

  test("a UDF that gives other keys the second time fails the job, as it does on Spark") {
    val checksums = SQLConf.SHUFFLE_CHECKSUM_MISMATCH_FULL_RETRY_ENABLED.key -> "true"
    inCluster(executors = 1, checksums) { spark =>
      val ids = spark.range(0, Rows, 1, 2)
      val (random, steady) = (randomKey(col("id")), steadyKey(col("id")))
      for ((query, expected) <- Seq[(() => DataFrame, Outcome)](
          (() => ids.withColumn("key", random).repartition(2, col("key")), Aborted),
          (() => ids.withColumn("next", col("id") + 1).repartition(2, random), Aborted),
          (() => ids.withColumn("key", steady).repartition(2, col("key")), Whole)
        )) {
        val onSpark = Answers.withConf(spark, AccelConf.Enabled.key -> "false")(outcome(query()))
        val native = query()
        assert(onSpark == expected && outcome(native) == expected)
        val plan = planOf(native)
        assert(plan.all[AccelShuffleExchangeExec].size == 1 && plan.native[ProjectExec].size == 1)
        assert(plan.onSpark.isEmpty, plan)
      }
    }
  }
}

private object LostMapOutputSuite {
  val Rows = 10000L

  sealed trait Outcome
  case object Whole extends Outcome
  case object Damaged extends Outcome
  case object Aborted extends Outcome

  /** Spark takes both UDFs for deterministic, although `randomKey` is not. */
  private val randomKey = udf((_: Long) => ThreadLocalRandom.current.nextLong())
  private val steadyKey = udf((id: Long) => id * 31)

  /** Reads the ids. The first task removes the shuffle's files before the second can start. */
  def outcome(query: DataFrame): Outcome = {
    val ids = query.queryExecution.toRdd.mapPartitions { rows =>
      val read = rows.map(_.getLong(0)).toVector
      if (TaskContext.get().partitionId() == 0 && TaskContext.get().stageAttemptNumber() == 0) {
        val files = SparkEnv.get.blockManager.diskBlockManager.getAllFiles()
        files.filter(_.getName.endsWith(".data")).foreach(_.delete())
      }
      read.iterator
    }
    try if (ids.collect().sorted.toSeq == (0L until Rows)) Whole else Damaged
    catch { case e: SparkException if e.getMessage.contains("indeterminate") => Aborted }
  }
}
