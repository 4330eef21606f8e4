package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.exec.scan.{ScanSource, WrappedFormat}
import org.apache.spark.sql.accel.shim.Moved.SparkSession
import org.apache.spark.sql.accel.table.{
  CountRows,
  FileListing,
  ListedColumn,
  ListedFile,
  TableFormat
}
import org.apache.spark.sql.accel.translate.functions.Call
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregation.BitmapAggregator
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.delta.{DeltaColumnMapping, DeltaLogFileIndex, DeltaParquetFileFormat}
import org.apache.spark.sql.delta.files.TahoeFileIndex
import org.apache.spark.sql.delta.metric.IncrementMetric
import org.apache.spark.sql.execution._
import org.apache.spark.sql.types.ObjectType

/**
 * Delta Lake. Its scans are file scans with a format of its own, and its MERGE, UPDATE, DELETE and
 * OPTIMIZE are series of ordinary queries, which end in a write.
 */
private[table] object DeltaFormat extends TableFormat {
  private val Package = "org.apache.spark.sql.delta."

  override def name: String = "Delta"
  override def release: String = io.delta.VERSION
  override def knownReleases: Seq[String] = DeltaRelease.Known

  override def source(op: SparkPlan): Option[ScanSource] = op match {
    case scan: FileSourceScanExec =>
      Some(WrappedFormat.innermost(scan.relation.fileFormat)).collect {
        case format: DeltaParquetFileFormat if format.getClass == classOf[DeltaParquetFileFormat] =>
          new DeltaScan(scan, format)
      }
    case _ => None
  }

  /** A command starts its transaction later, in the thread that has planned it. */
  override def planWrite(plan: LogicalPlan, session: SparkSession): Option[SparkPlan] = {
    NativeTransaction.useInThisThread()
    None
  }

  override def listFiles(scan: SparkPlan): Option[FileListing] =
    Some(scan).collect { case files: FileSourceScanExec => files.relation.location }.collect {
      case index: TahoeFileIndex =>
        val columns = index.metadata.schema.map { column =>
          ListedColumn(column.name, DeltaColumnMapping.getPhysicalName(column), None)
        }
        val names = columns.map(column => column.stored -> column.name).toMap
        val files = index.matchingFiles(Nil, Nil).map { file =>
          val partition = file.partitionValues.map { case (key, value) =>
            names.getOrElse(key, key) -> value
          }
          ListedFile.local(index.absolutePath(file.path), partition)
        }
        FileListing(columns, files)
    }

  override def rewrite(e: Expression): Option[Expression] = e match {
    case IncrementMetric(value, metric) => Some(CountRows.around(value, metric))
    // MERGE collects the names of the files that it touches with a UDF, which it calls
    // nondeterministic only to keep the optimizer away. The order of its rows does not matter.
    case udf: ScalaUDF if !udf.udfDeterministic && isIn("commands.merge.", udf.function.getClass) =>
      Some(udf.copy(udfDeterministic = true))
    case _ => DeltaRelease.rewrite(e)
  }

  override def call(e: Expression): Option[Call] = Some(e).collect {
    case BitmapAggregator(rowIndex, _, _, "Portable") => Call(e, "delta_bitmap", Seq(rowIndex), Nil)
  }

  override def dropsDeletedRows(condition: Expression): Boolean = condition match {
    case EqualTo(column: Attribute, Literal(0, _)) =>
      column.name == DeltaParquetFileFormat.IS_ROW_DELETED_COLUMN_NAME
    case _ => false
  }

  override def readsLog(op: SparkPlan): Boolean = op match {
    case scan: FileSourceScanExec => scan.relation.location.isInstanceOf[DeltaLogFileIndex]
    // The state of a table before its first commit has no name, but has the log's columns.
    case state: RDDScanExec =>
      Option(state.rdd.name).exists(_.startsWith("Delta Table State")) ||
      state.output.map(_.name).startsWith(Seq("txn", "add", "remove", "metaData", "protocol"))
    case _ => false
  }

  override def owns(op: SparkPlan): Boolean =
    (op.expressions ++ op.children.flatMap(_.output)).exists(_.exists {
      case udf: ScalaUDF => isIn("", udf.function.getClass)
      case e: RaiseError => e.sql.contains("did not match any merge clause")
      case e if isIn("", e.getClass) => rewrite(e).isEmpty
      case e: Attribute =>
        Option(e.dataType).collect { case ObjectType(c) => c }.exists(isIn("", _))
      case _ => false
    })

  private def isIn(subpackage: String, of: Class[_]) = of.getName.startsWith(Package + subpackage)
}
