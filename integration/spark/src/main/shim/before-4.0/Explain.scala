package org.apache.spark.sql.accel.shim

import scala.util.{Success, Try}

import org.apache.spark.SparkConf
import org.apache.spark.sql.{Row, SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{CommandExecutionMode, SparkPlan, SparkStrategy}
import org.apache.spark.sql.execution.command.{
  ExecutedCommandExec,
  ExplainCommand,
  LeafRunnableCommand
}

/**
 * Adds Accel's section to the EXPLAIN statement. Spark 3.5 has no way to extend `Dataset.explain`
 * or the plans in its UI.
 */
private[accel] object Explain {
  private val Heading = "== Extended Information (native execution) =="

  /** Accel's columnar rule, which writes the section. */
  trait Section {
    def generateExtendedInfo(plan: SparkPlan): String
  }

  def enable(conf: SparkConf): Try[Unit] = Success(())

  def inject(extensions: SparkSessionExtensions): Unit =
    extensions.injectPlannerStrategy(_ => Strategy)

  private object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case explain: ExplainCommand => Seq(ExecutedCommandExec(ExplainWithReasons(explain)))
      case _ => Nil
    }
  }

  private final case class ExplainWithReasons(explain: ExplainCommand) extends LeafRunnableCommand {
    override def output: Seq[Attribute] = explain.output

    /** If the query cannot be planned, Spark's own command reports that, and nothing is added. */
    override def run(session: SparkSession): Seq[Row] = Try {
      val query = session.sessionState.executePlan(explain.logicalPlan, CommandExecutionMode.SKIP)
      val sections = session.sessionState.columnarRules.collect { case rule: Section =>
        s"$Heading\n${rule.generateExtendedInfo(query.executedPlan)}"
      }
      Seq(Row(query.explainString(explain.mode) + sections.mkString))
    }.getOrElse(explain.run(session))
  }
}
