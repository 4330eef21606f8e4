package org.apache.spark.sql.accel.testing

import java.io.File
import java.util.concurrent.ConcurrentLinkedQueue

import scala.collection.compat._
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.commons.io.FileUtils
import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.parquet.hadoop.ParquetFileReader
import org.apache.parquet.hadoop.util.HadoopInputFile

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.Row
import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Errors
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.util.QueryExecutionListener

/** Compares the files that Accel writes with Spark's. */
trait Writing extends AccelSuite {

  protected def onSpark[T](body: => T): T = withConf(AccelConf.Enabled.key -> "false")(body)

  /** The plans of the writes that `body` runs, whether or not they succeed. */
  protected def writesOf(body: => Any): Seq[ExecutedPlan] = {
    val plans = new ConcurrentLinkedQueue[ExecutedPlan]
    val listener = new QueryExecutionListener {
      override def onSuccess(name: String, query: QueryExecution, nanos: Long): Unit =
        plans.add(new ExecutedPlan(query.executedPlan))
      override def onFailure(name: String, query: QueryExecution, error: Exception): Unit =
        plans.add(new ExecutedPlan(query.executedPlan))
    }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.listenerManager.register(listener)
    try {
      body
      spark.sparkContext.listenerBus.waitUntilEmpty()
    } finally spark.listenerManager.unregister(listener)
    plans.asScala.toSeq.filter(_.all[DataWritingCommandExec].nonEmpty)
  }

  protected def assertWrittenNatively(plans: Seq[ExecutedPlan]): Unit = {
    assert(plans.nonEmpty)
    plans.foreach(plan => assert(plan.native[WriteFilesExec].size == 1, plan.reasons))
  }

  /**
   * Runs `write` with Accel off and on, each time into a new folder. Both must hold the same files
   * with the same schema, metadata and rows, and the commands must count the same.
   *
   * @return Spark's folder, Accel's, and the plans that Accel ran
   */
  protected def checkWrite(write: String => Any): (String, String, Seq[ExecutedPlan]) = {
    val (expected, actual) = (tempPath(), tempPath())
    val sparks = onSpark(writesOf(write(expected)))
    val accels = writesOf(write(actual))
    assertWrittenNatively(accels)
    assert(accels.map(counts) == sparks.map(counts))
    assert(listing(actual) == listing(expected))
    assert(dataFiles(actual).map(description) == dataFiles(expected).map(description))
    for (((name, want), (_, got)) <- rowsByFile(expected).zip(rowsByFile(actual))) {
      val difference = Answers.difference(want, got, ordered = true, approximate = false)
      assert(difference.isEmpty, name)
    }
    (expected, actual, accels)
  }

  /**
   * Checks that a native write fails as Spark's does, and returns the conditions in the chain of
   * causes, from the outside in.
   */
  protected def checkWriteFails(write: String => Any): Seq[String] = {
    def causes() = ExceptionUtils.getThrowables(intercept[Exception](write(tempPath()))).toSeq
    def conditions(chain: Seq[Throwable]) =
      chain.collect { case e: SparkThrowable => Option(Errors.condition(e)) }.flatten
    val expected = onSpark(causes())
    var actual = Seq.empty[Throwable]
    assertWrittenNatively(writesOf { actual = causes() })
    assert(conditions(actual) == conditions(expected))
    assert(actual.last.getMessage == expected.last.getMessage)
    conditions(actual)
  }

  /** The paths of all files in a folder, without the job's random part. */
  protected def listing(folder: String): Seq[String] = files(folder).map(label(folder, _))

  protected def dataFiles(folder: String): Seq[File] =
    files(folder).filter(_.getName.endsWith(".parquet"))

  protected def withReader[T](file: File)(read: ParquetFileReader => T): T =
    Using.resource(
      ParquetFileReader.open(HadoopInputFile.fromPath(new Path(file.toURI), Writing.conf)))(read)

  private def files(folder: String): Seq[File] =
    FileUtils
      .listFiles(new File(folder), null, true)
      .asScala
      .toSeq
      .sortBy(file => (label(folder, file), file.lastModified))

  protected def label(folder: String, file: File): String =
    file.getPath.stripPrefix(folder).replaceAll("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "*")

  protected def counts(plan: ExecutedPlan): Seq[Long] =
    Seq("numFiles", "numOutputRows", "numParts")
      .map(plan.all[DataWritingCommandExec].head.metrics(_).value)

  private def description(file: File) = withReader(file) { reader =>
    val codecs = reader.getRowGroups.asScala.flatMap(_.getColumns.asScala.map(_.getCodec)).toSet
    val footer = reader.getFileMetaData
    (footer.getSchema.toString, footer.getKeyValueMetaData, codecs, reader.getRecordCount)
  }

  private def rowsByFile(folder: String): Seq[(String, Seq[Row])] = onSpark {
    if (dataFiles(folder).isEmpty) Nil
    else {
      val all = spark.read.option("recursiveFileLookup", true).parquet(folder)
      val rows = all.select(col("_metadata.file_path"), col("*")).collect().toSeq
      val byFile = rows.groupMap(row => new File(new java.net.URI(row.getString(0)))) { row =>
        Row.fromSeq(row.toSeq.tail)
      }
      assert(byFile.keySet.subsetOf(dataFiles(folder).toSet))
      dataFiles(folder).map(file => label(folder, file) -> byFile.getOrElse(file, Nil))
    }
  }
}

private object Writing {
  lazy val conf = new Configuration
}
