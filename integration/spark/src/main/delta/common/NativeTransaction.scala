package org.apache.spark.sql.accel.table.delta

import scala.collection.compat._
import scala.util.Try

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.plan.{AccelExtensions, Explanations}
import org.apache.spark.sql.accel.shim.Streaming.IncrementalExecution
import org.apache.spark.sql.accel.translate.{refuseIf, Translated, VariantWrites}
import org.apache.spark.sql.delta._
import org.apache.spark.sql.delta.actions.FileAction
import org.apache.spark.sql.delta.constraints.{Constraint, Constraints}
import org.apache.spark.sql.delta.files.TransactionalWrite
import org.apache.spark.sql.delta.hooks.AutoCompact
import org.apache.spark.sql.delta.sources.DeltaSQLConf
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.execution.datasources.BasicWriteJobStatsTracker

/**
 * A transaction whose data files Accel may write. All else, the commit included, is Delta's own.
 *
 * `writeFiles` takes the same steps as the method that it overrides, by calling Delta's helpers. If
 * anything in the way of a write is unusual, it calls that method instead.
 */
private final class NativeTransaction(plain: OptimisticTransaction)
    extends OptimisticTransaction(plain.deltaLog, plain.catalogTable, plain.snapshot) {

  override def writeFiles(
      data: Dataset[_],
      options: Option[DeltaOptions],
      isOptimize: Boolean,
      additionalConstraints: Seq[Constraint]): Seq[FileAction] = {
    val conf = data.sparkSession.sessionState.conf
    val isBatch = !data.isStreaming && data.queryExecution.getClass == classOf[QueryExecution]
    val isMicroBatch = data.queryExecution.isInstanceOf[IncrementalExecution]
    // A write that is not valid fails again in Delta's own method, with Delta's own error.
    val job = Option
      .when((isBatch || isMicroBatch) && AccelExtensions.replaces(conf)) {
        Try(prepare(data, options, isOptimize, additionalConstraints)).toOption
      }
      .flatten
    job.foreach(_.left.foreach(Explanations.leftToSpark("the write of Delta's files", _, conf)))
    job.flatMap(_.toOption) match {
      case Some(native) => run(native, isOptimize)
      case None => super.writeFiles(data, options, isOptimize, additionalConstraints)
    }
  }

  /** Changes nothing in the transaction or on storage. */
  private def prepare(
      input: Dataset[_],
      options: Option[DeltaOptions],
      isOptimize: Boolean,
      additionalConstraints: Seq[Constraint]): Translated[DeltaWriteJob] = {
    val session = input.queryExecution.sparkSession
    val conf = session.sessionState.conf
    val shufflesFirst = !isOptimize &&
      options
        .flatMap(_.optimizeWrite)
        .getOrElse(TransactionalWrite.shouldOptimizeWrite(metadata, conf))
    val emptyToNull = DeltaSQLConf.CONVERT_EMPTY_TO_NULL_FOR_STRING_PARTITION_COL
    for {
      _ <- TableFeatures.checkWrite(protocol)
      _ <- DeltaRelease.checkProperties(metadata)
      _ <- refuseIf(shufflesFirst, "Delta's optimized writes are not supported")
      _ <- refuseIf(!conf.getConf(emptyToNull), s"${emptyToNull.key}=false is not supported")
      (data, partitions) = performCDCPartition(input)
      (query, columns, generated, identities) = normalizeData(deltaLog, options, data)
      _ <- Types.struct(columns.map(_.dataType))
      _ <- refuseIf(VariantWrites.holdVariant(columns), "Delta's own writer writes VARIANT columns")
      constraints = Constraints.getAll(metadata, session) ++ generated ++ additionalConstraints
      _ = DeltaRelease.validate(session, constraints, deltaLog, metadata)
      path = deltaLog.dataPath
      job <- DeltaWriteJob(
        query,
        this,
        options,
        columns,
        getPartitioningColumns(partitions, columns),
        constraints,
        getCommitter(path),
        getOptionalStatsTrackerAndStatsCollection(columns, path, partitions, data)._1,
        IdentityColumn.createIdentityColumnStatsTracker(
          session,
          deltaLog.newDeltaHadoopConf(),
          path,
          metadata.schema,
          getStatsSchema(columns, partitions)._1,
          trackHighWaterMarks.getOrElse(identities))
      )
    } yield job
  }

  private def run(job: DeltaWriteJob, isOptimize: Boolean): Seq[FileAction] = {
    hasWritten = true
    job.trackers.collect { case counts: BasicWriteJobStatsTracker =>
      registerSQLMetrics(job.session, counts.driverSideMetrics)
    }
    val (added, changes) = job.run()
    if (added.nonEmpty && !isOptimize) registerPostCommitHook(AutoCompact)
    job.identities.foreach(updatedIdentityHighWaterMarks ++= _.highWaterMarks)
    added ++ changes
  }
}

private object NativeTransaction {

  /** Has Delta start a `NativeTransaction` in this thread, unless someone else observes it. */
  def useInThisThread(): Unit =
    if (TransactionExecutionObserver.getObserver eq NoOpTransactionExecutionObserver) {
      TransactionExecutionObserver.setObserver(new Observer)
    }

  private final class Observer extends TransactionExecutionObserver {
    override def startingTransaction(start: => OptimisticTransaction): OptimisticTransaction =
      start match {
        case plain if plain.getClass == classOf[OptimisticTransaction] =>
          new NativeTransaction(plain)
        case special => special
      }

    override def createChild(): TransactionExecutionObserver = this
    override def advanceToNextThreadObserver(): Unit = ()
    override def preparingCommit[T](prepare: => T): T = prepare
    override def beginDoCommit(): Unit = ()
    override def beginBackfill(): Unit = ()
    override def beginPostCommit(): Unit = ()
    override def transactionCommitted(): Unit = ()
    override def transactionAborted(): Unit = ()
  }
}
