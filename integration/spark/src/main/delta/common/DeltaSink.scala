package org.apache.spark.sql.accel.table.delta

import java.lang.reflect.{InvocationTargetException, Method}
import java.util.Date

import scala.collection.mutable

import org.apache.hadoop.fs.Path

import org.apache.spark.internal.io.{FileCommitProtocol, SparkHadoopWriterUtils}
import org.apache.spark.sql.accel.exec.write.{EncodedFileWriter, FileOpener, Pieces}
import org.apache.spark.sql.accel.table.{FileLayout, FileStatistics, TableSink}
import org.apache.spark.sql.accel.translate.{Translated, Writes}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, Count, Sum}
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.delta.files.DeltaFileFormatWriter
import org.apache.spark.sql.delta.stats.{DeltaFileStatistics, DeltaJobStatisticsTracker}
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StringType

/** A write to a Delta table. Delta's own task names, opens and commits every file. */
private final class DeltaSink(
    job: WriteJobDescription,
    committer: FileCommitProtocol,
    checks: Checks,
    conf: SQLConf)
    extends TableSink {
  private val tasks = new DeltaTasks(job, committer, DeltaSink.statistics(job))

  /** The columns of a physical plan that stand in the same positions as these of the job. */
  private def among(columns: Seq[Attribute], wanted: Seq[Attribute]) =
    wanted.map(column => columns(job.allColumns.indexWhere(_.exprId == column.exprId)))

  /** An empty string is stored as the null partition, and a constraint must see it as null. */
  override def prepare(rows: SparkPlan): SparkPlan = {
    val texts = job.partitionColumns.filter(_.dataType == StringType)
    val positions = texts.map(column => job.allColumns.indexWhere(_.exprId == column.exprId))
    val columns = rows.output.zipWithIndex.map {
      case (column, i) if positions.contains(i) => Alias(Empty2Null(column), column.name)()
      case (column, _) => column
    }
    checks.over(if (texts.isEmpty) rows else ProjectExec(columns, rows))
  }

  override def requiredOrder(columns: Seq[Attribute]): Seq[Expression] =
    among(columns, job.partitionColumns)

  override def layout(columns: Seq[Attribute]): Translated[FileLayout] = Right(
    FileLayout(
      stored = among(columns, job.dataColumns),
      keys = among(columns, job.partitionColumns),
      sortsByKeys = false,
      tasks.statistics,
      Writes.encoding(job, conf).build()))

  override def rowWriter(count: Int): Iterator[InternalRow] => WriterCommitMessage = tasks.writeRows

  override def fileWriter(sorted: Boolean): Pieces => WriterCommitMessage = tasks.storeFiles(sorted)

  override def toString: String = s"Delta ${job.path}"
}

private object DeltaSink {

  /** For each of Delta's own trackers, the expression of the JSON that it makes for a file. */
  private def statistics(job: WriteJobDescription): FileStatistics = {
    val values = job.statsTrackers.collect { case tracker: DeltaJobStatisticsTracker =>
      val json = executable(tracker.statsColExpr).transformUp { case call: AggregateExpression =>
        withoutCase(call.aggregateFunction)
      }
      BindReferences.bindReference(json, tracker.dataCols)
    }
    new FileStatistics(values, job.partitionColumns.size)
  }

  private def executable(e: Expression): Expression = e match {
    case replaceable: RuntimeReplaceable => executable(replaceable.replacement)
    case _ => e.mapChildren(executable)
  }

  /** Delta counts nulls by a sum over a CASE. Counting the other values takes one pass. */
  private def withoutCase(call: Expression): Expression = (call, call.children) match {
    case (_: Sum, Seq(CaseWhen(Seq((IsNull(column), Literal(1, _))), Some(Literal(0, _))))) =>
      Subtract(Count(Literal(1)), Count(column))
    case _ => call
  }
}

/** What the tasks of a write run. */
private final class DeltaTasks(
    job: WriteJobDescription,
    committer: FileCommitProtocol,
    val statistics: FileStatistics)
    extends Serializable {
  private val trackerId = SparkHadoopWriterUtils.createJobTrackerID(new Date)

  def writeRows: Iterator[InternalRow] => WriteTaskResult = EncodedFileWriter.run(execute, job, _)

  /** Delta's trackers would look at every row. Their results come from the engine instead. */
  def storeFiles(sorted: Boolean): Pieces => WriteTaskResult = { pieces =>
    val byFile = mutable.Map.empty[String, Seq[String]]
    val writer = new EncodedFileWriter(
      job,
      sorted,
      wrapsAllErrors = true,
      pieces,
      FileOpener.Parquet,
      (path, last) => byFile(new Path(path).getName) = statistics.of(last).map(_.toString))
    if (writer.isEmpty) writeRows(Iterator.empty)
    else {
      val result = writer.write(execute)
      val (counts, own) = (result.summary.stats.iterator, Iterator.from(0))
      val stats = job.statsTrackers.map {
        case _: DeltaJobStatisticsTracker =>
          val i = own.next()
          DeltaFileStatistics(byFile.map { case (name, values) => name -> values(i) }.toMap)
        case _ => counts.next()
      }
      result.copy(summary = result.summary.copy(stats = stats))
    }
  }

  private def execute: EncodedFileWriter.Task = { (description, stage, partition, attempt, rows) =>
    val types = description.partitionColumns.map(column => column.name -> column.dataType).toMap
    val arguments =
      Seq[Any](description, trackerId, stage, partition, attempt, committer, rows, None, types)
    try {
      DeltaTasks.ExecuteTask
        .invoke(DeltaFileFormatWriter, arguments.map(_.asInstanceOf[AnyRef]): _*)
        .asInstanceOf[WriteTaskResult]
    } catch { case e: InvocationTargetException => throw e.getCause }
  }
}

private object DeltaTasks {

  /** Delta's counterpart of `FileFormatWriter.executeTask`, which is private. */
  lazy val ExecuteTask: Method = {
    val method = DeltaFileFormatWriter.getClass.getDeclaredMethod(
      "executeTask",
      classOf[WriteJobDescription],
      classOf[String],
      classOf[Int],
      classOf[Int],
      classOf[Int],
      classOf[FileCommitProtocol],
      classOf[Iterator[_]],
      classOf[Option[_]],
      classOf[Map[_, _]]
    )
    method.setAccessible(true)
    method
  }
}
