package org.apache.spark.sql.accel.search

import org.apache.spark.sql.{Row, SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.accel.sidecar.Sidecar
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression, ExpressionInfo}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.types.{StringType, StructType}

/**
 * The SQL that manages a search index. It is two table functions, which need no change to Spark's
 * parser. Each stands for a command, and so runs once, as soon as its statement is submitted.
 */
private[accel] object IndexCommands {
  def inject(extensions: SparkSessionExtensions): Unit = {
    def function(name: String, usage: String)(
        command: PartialFunction[List[String], LogicalPlan]) = {
      def misused = new IllegalArgumentException(s"$name takes $usage.")
      def text(argument: Expression): String = Some(argument)
        .filter(e => e.foldable && e.dataType.isInstanceOf[StringType])
        .flatMap(e => Option(e.eval()))
        .map(_.toString)
        .filterNot(_.isBlank)
        .getOrElse(throw misused)
      val build = (all: Seq[Expression]) =>
        command.lift(all.map(text).toList).getOrElse(throw misused)
      val info = new ExpressionInfo(getClass.getName, name)
      extensions.injectTableFunction((FunctionIdentifier(name), info, build))
    }
    function("accel_index", "a table or a path, and then columns, as non-empty constant strings") {
      case table :: columns => BuildSearchIndex(table, columns)
    }
    function("accel_drop_index", "a table or a path, as a non-empty constant string") {
      case List(table) => DropSearchIndex(table)
    }
  }

  private[search] def schema(ddl: String): Seq[Attribute] =
    DataTypeUtils.toAttributes(StructType.fromDDL(ddl))

  /** The table, for finding its index. */
  private[search] def whole(session: SparkSession, table: String): IndexedTable =
    new IndexedTable(session, table, Seq("*"))
}

/** @param columns what to index, or nothing for the same as last time */
private final case class BuildSearchIndex(
    table: String,
    columns: Seq[String],
    override val output: Seq[Attribute] = IndexCommands.schema(
      "location STRING, files BIGINT, indexed BIGINT, skipped BIGINT, dropped BIGINT, " +
        "index_bytes BIGINT, table_bytes BIGINT"))
    extends LeafRunnableCommand {

  override def run(session: SparkSession): Seq[Row] = {
    for (why <- Sidecar.unavailable) throw new IllegalStateException(s"Accel cannot index: $why")
    val selected = if (columns.nonEmpty) columns else previous(session)
    val report = new IndexBuild(session, new IndexedTable(session, table, selected), selected).run()
    Seq(Row.fromTuple(report))
  }

  private def previous(session: SparkSession): Seq[String] = {
    val whole = IndexCommands.whole(session, table)
    Manifest.read(whole.folder, whole.conf).flatMap(_.toOption).map(_.expressions).getOrElse {
      throw new IllegalArgumentException(s"$table has no search index to update. Name its columns.")
    }
  }
}

private final case class DropSearchIndex(
    table: String,
    override val output: Seq[Attribute] = IndexCommands.schema("dropped BOOLEAN"))
    extends LeafRunnableCommand {

  override def run(session: SparkSession): Seq[Row] = {
    val whole = IndexCommands.whole(session, table)
    Seq(Row(whole.folder.system(whole.conf).delete(whole.folder.path, true)))
  }
}
