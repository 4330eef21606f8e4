package org.apache.spark.sql.accel.table.delta

import java.util.UUID

import scala.collection.compat._
import scala.collection.mutable
import scala.util.Try

import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.mapreduce.Job
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat

import org.apache.spark.sql.accel.plan.PlannedRows
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.shim.Streaming.IncrementalExecution
import org.apache.spark.sql.accel.table.{TableWrite, TableWriteExec}
import org.apache.spark.sql.accel.translate.{refuseIf, Translated, Writes}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  AttributeSet,
  FileSourceMetadataAttribute
}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.delta.{
  DeltaIdentityColumnStatsTracker,
  DeltaOptions,
  OptimisticTransaction
}
import org.apache.spark.sql.delta.actions.{AddFile, FileAction}
import org.apache.spark.sql.delta.constraints.Constraint
import org.apache.spark.sql.delta.files.DelayedCommitProtocol
import org.apache.spark.sql.delta.schema.InnerInvariantViolationException
import org.apache.spark.sql.delta.sources.DeltaSQLConf.DELTA_HISTORY_METRICS_ENABLED
import org.apache.spark.sql.delta.stats.DeltaJobStatisticsTracker
import org.apache.spark.sql.execution.{QueryExecution, SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.util.{SerializableConfiguration, Utils}

/** Runs a [[TableWrite]] in place of the job of Delta's `DeltaFileFormatWriter`. */
private final class DeltaWriteJob(
    query: QueryExecution,
    hadoopJob: Job,
    description: WriteJobDescription,
    checks: Checks,
    committer: DelayedCommitProtocol,
    statistics: Option[DeltaJobStatisticsTracker],
    val identities: Option[DeltaIdentityColumnStatsTracker]) {

  def session: SparkSession = query.sparkSession
  def trackers: Seq[WriteJobStatsTracker] = description.statsTrackers

  /** Writes the files. Returns the data files, with their statistics, and the change files. */
  def run(): (Seq[AddFile], Seq[FileAction]) = {
    val sink = new DeltaSink(description, committer, checks, session.sessionState.conf)
    def execute(execution: QueryExecution)(plan: SparkPlan => SparkPlan): Unit =
      SQLExecution.withNewExecutionId(execution, Some("deltaTransactionalWrite")) {
        commit(plan(execution.executedPlan))
      }
    try {
      if (query.isInstanceOf[IncrementalExecution]) {
        execute(query)(PlannedRows.under(_)(rows => TableWriteExec(sink, sink.prepare(rows))))
      } else execute(session.sessionState.executePlan(TableWrite(sink, query.analyzed)))(identity)
    } catch { case InnerInvariantViolationException(violation) => throw violation }
    val added = committer.addedStatuses.toSeq.map { file =>
      statistics.fold(file)(all => file.copy(stats = all.recordedStats(file.toPath.getName)))
    }
    // The first task writes a file even if it has no rows.
    (added.filter(_.numLogicalRecords.forall(_ > 0)), committer.changeFiles.toSeq)
  }

  private def commit(write: SparkPlan): Unit = {
    val byTask = mutable.TreeMap.empty[Int, WriteTaskResult]
    committer.setupJob(hadoopJob)
    Utils.tryWithSafeFinallyAndFailureCallbacks {
      TableWriteExec.run(write) { (task, message) =>
        byTask(task) = message.asInstanceOf[WriteTaskResult]
        committer.onTaskCommit(byTask(task).commitMsg)
      }
      val results = byTask.values.toVector
      val (_, millis) = Utils.timeTakenMs(committer.commitJob(hadoopJob, results.map(_.commitMsg)))
      for ((tracker, i) <- trackers.zipWithIndex) {
        tracker.processStats(results.map(_.summary.stats(i)), millis)
      }
    }(catchBlock = committer.abortJob(hadoopJob))
  }
}

private object DeltaWriteJob {

  /** The only options of a write that Delta passes on to Spark's Parquet format. */
  private val Passed = Seq(DeltaOptions.MAX_RECORDS_PER_FILE, DeltaOptions.COMPRESSION)

  /** @param output the query's columns, under the names and field ids that they get in the files */
  def apply(
      query: QueryExecution,
      transaction: OptimisticTransaction,
      writeOptions: Option[DeltaOptions],
      output: Seq[Attribute],
      partitions: Seq[Attribute],
      constraints: Seq[Constraint],
      committer: DelayedCommitProtocol,
      statistics: Option[DeltaJobStatisticsTracker],
      identities: Option[DeltaIdentityColumnStatsTracker]): Translated[DeltaWriteJob] = {
    val (session, log, metadata) = (query.sparkSession, transaction.deltaLog, transaction.metadata)
    val conf = session.sessionState.conf
    // Only Delta's own classes may call this method.
    val all =
      writeOptions.map(MethodUtils.invokeMethod(_, "options").asInstanceOf[Map[String, String]])
    val options = CaseInsensitiveMap(
      Passed.flatMap(key => all.flatMap(_.get(key)).map(key -> _)).toMap)
    val hadoopConf =
      session.sessionState.newHadoopConfWithOptions(metadata.configuration ++ log.options)
    val columns = output.map(FileSourceMetadataAttribute.cleanupFileSourceMetadataInformation)
    val data = columns.filterNot(AttributeSet(partitions).contains)
    val stored =
      if (DeltaRelease.storesPartitionColumns(transaction.protocol, metadata)) data ++ partitions
      else data
    for {
      _ <- refuseIf(data.isEmpty, "the files would have no columns")
      _ <- refuseIf(
        Try(DeltaTasks.ExecuteTask).isFailure,
        "this build of Delta has its own write task")
      _ <- Writes.checkSettings(hadoopConf, options, conf)
    } yield {
      val format = log.fileFormat(transaction.protocol, metadata)
      DataSourceUtils.verifySchema(format, DataTypeUtils.fromAttributes(data))
      DataSourceUtils.checkFieldNames(format, DataTypeUtils.fromAttributes(data))
      val job = Job.getInstance(hadoopConf)
      job.setOutputKeyClass(classOf[Void])
      job.setOutputValueClass(classOf[InternalRow])
      FileOutputFormat.setOutputPath(job, log.dataPath)
      val writers = format.prepareWrite(session, job, options, DataTypeUtils.fromAttributes(stored))
      val counts = Option.when(conf.getConf(DELTA_HISTORY_METRICS_ENABLED)) {
        val storage = new SerializableConfiguration(log.newDeltaHadoopConf())
        new BasicWriteJobStatsTracker(storage, BasicWriteJobStatsTracker.metrics)
      }
      val description = new WriteJobDescription(
        uuid = UUID.randomUUID.toString,
        serializableHadoopConf = new SerializableConfiguration(job.getConfiguration),
        outputWriterFactory = writers,
        allColumns = columns,
        dataColumns = stored,
        partitionColumns = partitions,
        bucketSpec = None,
        path = log.dataPath.toString,
        customPartitionLocations = Map.empty,
        maxRecordsPerFile =
          options.get(DeltaOptions.MAX_RECORDS_PER_FILE).fold(conf.maxRecordsPerFile)(_.toLong),
        timeZoneId = conf.sessionLocalTimeZone,
        statsTrackers = statistics.toSeq ++ counts ++ identities
      )
      job.getConfiguration.set("spark.sql.sources.writeJobUUID", description.uuid)
      val checks = new Checks(query.analyzed.output, constraints, session)
      new DeltaWriteJob(query, job, description, checks, committer, statistics, identities)
    }
  }
}
