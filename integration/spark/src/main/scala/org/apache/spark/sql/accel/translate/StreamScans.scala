package org.apache.spark.sql.accel.translate

import org.apache.spark.sql.accel.exec.scan.WrappedFormat
import org.apache.spark.sql.catalyst.expressions.{And, AttributeSet, Expression, IsNull, Or}
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.DataSourceStrategy
import org.apache.spark.sql.execution.datasources.csv.CSVFileFormat
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat

/**
 * A stream reports the rows that its scan yields as `numInputRows`. Spark's parsers of CSV and JSON
 * drop rows by the query's simple filters, so a native scan must drop the same rows, and no others.
 */
private[translate] object StreamScans {

  /** The condition under which Spark's reader yields a row, unless it yields them all. */
  def readersCondition(op: SparkPlan): Option[Expression] = op match {
    case scan: FileSourceScanExec =>
      val conditions = WrappedFormat.innermost(scan.relation.fileFormat) match {
        case _: CSVFileFormat if scan.conf.csvFilterPushDown => pushed(scan)
        // JsonFilters applies a filter only once the record has given all of its columns.
        case _: JsonFileFormat if scan.conf.jsonFilterPushDown =>
          pushed(scan).map(filter => filter.references.toSeq.map(IsNull).foldLeft(filter)(Or))
        case _ => Nil
      }
      conditions.reduceOption(And)
    case _ => None
  }

  private def pushed(scan: FileSourceScanExec): Seq[Expression] = {
    val corrupt = CaseInsensitiveMap(scan.relation.options)
      .getOrElse("columnNameOfCorruptRecord", scan.conf.columnNameOfCorruptRecord)
    val parsed = AttributeSet(scan.output.take(scan.requiredSchema.size).filter(_.name != corrupt))
    scan.dataFilters.filter { filter =>
      filter.references.subsetOf(parsed) &&
      DataSourceStrategy.translateFilter(filter, supportNestedPredicatePushdown = false).isDefined
    }
  }
}
