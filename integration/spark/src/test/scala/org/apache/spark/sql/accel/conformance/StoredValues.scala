package org.apache.spark.sql.accel.conformance

import scala.collection.mutable

import org.apache.spark.sql.accel.AccelConf
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.testing.SparkApi
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Alias, AttributeReference}
import org.apache.spark.sql.catalyst.plans.logical.{
  LocalRelation,
  LogicalPlan,
  OneRowRelation,
  Project
}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.types.{DataType, IntegerType}
import org.apache.spark.util.Utils

/** Makes a query read its inline values from Parquet, so that the engine has something to run on. */
private final class StoredValues(application: SparkSession) extends Rule[LogicalPlan] {
  private val writer = application.newSession()
  writer.conf.set(AccelConf.Enabled.key, "false")
  writer.conf.set("spark.sql.leafNodeDefaultParallelism", "1")

  /** The Parquet table of each set of values so far, or None if Parquet cannot hold their types. */
  private val stored = mutable.Map.empty[(Seq[DataType], Seq[InternalRow]), Option[LogicalRelation]]

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case Project(list, _: OneRowRelation) =>
      store(Seq(IntegerType), Seq(InternalRow(1))).fold(plan)(Project(list, _))
    case _ =>
      plan.transformUp {
        case values: LocalRelation if values.data.nonEmpty && values.output.nonEmpty =>
          store(values.output.map(_.dataType), values.data).fold[LogicalPlan](values) { files =>
            val columns = files.output.zip(values.output).map { case (column, original) =>
              Alias(column, original.name)(original.exprId)
            }
            Project(columns, files)
          }
      }
  }

  private def store(types: Seq[DataType], rows: Seq[InternalRow]): Option[LogicalRelation] =
    stored
      .getOrElseUpdate((types, rows), Raised.catching(write(types, rows)).toOption)
      .map(_.newInstance())

  private def write(types: Seq[DataType], rows: Seq[InternalRow]) = writer.withActive {
    val columns = types.zipWithIndex.map { case (t, i) => AttributeReference(s"c$i", t)() }
    val frame = SparkApi.ofRows(writer, LocalRelation(columns, rows))
    val path = Utils.createTempDir().getPath
    frame.write.mode("overwrite").parquet(path)
    writer.read.schema(frame.schema).parquet(path).logicalPlan.asInstanceOf[LogicalRelation]
  }
}
