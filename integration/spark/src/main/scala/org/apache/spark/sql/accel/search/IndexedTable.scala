package org.apache.spark.sql.accel.search

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path

import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.accel.exec.scan.{ScanDescription, ScanSource}
import org.apache.spark.sql.accel.shim.Variants
import org.apache.spark.sql.accel.table.TableFormats
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.types._

/**
 * A table that the user has named, and the scan by which Spark would read some of its columns. The
 * builder reads through that scan, so it matches and converts columns just as a query does.
 *
 * @param name a table's name, or a path if it has a slash outside backquotes
 * @param selected SQL expressions
 */
private final class IndexedTable(session: SparkSession, name: String, selected: Seq[String]) {
  import IndexedTable._

  /** Plans without Spark's cache, which would hide the scan. */
  private val plan: SparkPlan = {
    val (state, query) = (session.sessionState, load().selectExpr(selected: _*).queryExecution)
    state.planner.plan(state.optimizer.execute(query.analyzed)).next()
  }

  val source: ScanSource = scanBelow(plan)

  val site: IndexSite = source.indexSite.getOrElse(
    refuse("it is not in Parquet files, in one folder that a Hadoop file system can read"))

  val folder = new IndexFolder(site.tables.head)

  lazy val conf: Configuration = site.conf()

  lazy val description: ScanDescription = source.describe.fold(refuse, identity)

  /** The selected expressions, in terms of the scan's columns. */
  lazy val expressions: Seq[Expression] = {
    val all = plan.output.map(inlined(_, plan))
    if (all.size != selected.size) refuse("each column must be named by itself")
    for ((e, text) <- all.zip(selected)) {
      if (!isStored(e)) {
        refuse(
          s"$text is not a column, a struct field or a VARIANT path that its files store. " +
            "Partition columns need no index, and CHAR columns cannot have one")
      }
      if (!isSupported(e.dataType)) {
        refuse(
          s"$text has the type ${e.dataType.sql}. An index takes strings without a collation, " +
            "binaries, integers, decimals, dates and timestamps")
      }
    }
    all
  }

  /** The columns that `expressions` read, as the site names them. */
  def columns: Seq[String] = {
    val read = AttributeSet(expressions)
    description.columns.zip(site.columns).collect { case (c, id) if read.contains(c) => id }
  }

  private def load(): DataFrame =
    if (name.contains('`') || !name.contains('/')) session.table(name)
    else {
      val path = new Path(name)
      val files = path.getFileSystem(session.sessionState.newHadoopConf())
      if (!files.exists(path)) refuse("the folder does not exist")
      if (!files.getFileStatus(path).isDirectory) refuse("it is a file, and not a folder")
      val format = Markers.find { case (marker, _) => files.exists(new Path(path, marker)) }
      session.read.format(format.fold("parquet")(_._2)).load(name)
    }

  private def scanBelow(op: SparkPlan): ScanSource = op match {
    case ScanSource(scan) if !scan.isSelective => scan
    case ProjectExec(_, child) => scanBelow(child)
    case FilterExec(condition, child) if TableFormats.all.exists(_.dropsDeletedRows(condition)) =>
      scanBelow(child)
    case _ => refuse("it is not a whole Parquet, Delta or Iceberg table")
  }

  private def isStored(e: Expression): Boolean = e match {
    case column: Attribute =>
      description.columns.take(site.columns.size).exists(_.exprId == column.exprId)
    case field: GetStructField => isStored(field.child)
    case _ =>
      e.children.headOption.exists(from => Variants.unapply(from.dataType) && isStored(from)) &&
      e.children.tail.forall(_.foldable) &&
      (e.isInstanceOf[Cast] || e.prettyName.endsWith("variant_get"))
  }

  def refuse(why: String): Nothing =
    throw new IllegalArgumentException(s"Accel cannot index $name: $why.")
}

private object IndexedTable {

  /** What shows that a folder has a table of some format. */
  private val Markers = Seq("_delta_log" -> "delta", "metadata/version-hint.text" -> "iceberg")

  /** Follows `search.Supports` in the engine. */
  def isSupported(dataType: DataType): Boolean = dataType match {
    case StringType | BinaryType | DateType | TimestampType | TimestampNTZType => true
    case _: IntegralType | _: DecimalType => true
    case _ => false
  }

  /** Replaces the columns that `op` and the projections below it compute by their expressions. */
  private def inlined(e: Expression, op: SparkPlan): Expression = op match {
    case ProjectExec(results, child) =>
      val computed = results.collect { case alias: Alias => alias.exprId -> alias.child }.toMap
      inlined(e.transformUp { case c: Attribute => computed.getOrElse(c.exprId, c) }, child)
    case _ => op.children.headOption.fold(e)(inlined(e, _))
  }
}
