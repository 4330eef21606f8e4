package org.apache.spark.sql.accel.translate

import io.accel.proto.HostOperator
import io.substrait.proto.Rel

import org.apache.spark.api.python.PythonEvalType
import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.accel.boundary.arrow.BatchBuilder
import org.apache.spark.sql.accel.exec.python.PythonOperator
import org.apache.spark.sql.accel.shim.{Fields, Linkage, Part, SparkSettings}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.python.accel.Workers
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

/** Translates the operators that call Python on Arrow batches, and says when they cannot be native. */
private[accel] object PythonSteps {

  /** The kinds of function whose exchange with the worker Accel knows. */
  private val EvalTypes = """ARROW_BATCHED SCALAR_PANDAS SCALAR_PANDAS_ITER SCALAR_ARROW
    SCALAR_ARROW_ITER MAP_PANDAS_ITER MAP_ARROW_ITER GROUPED_MAP_PANDAS GROUPED_MAP_PANDAS_ITER
    GROUPED_MAP_ARROW GROUPED_MAP_ARROW_ITER""".split("\\s+").map(kind => s"SQL_${kind}_UDF").toSet

  /** Settings that change the Arrow batches, and that must have their defaults. */
  private val BatchSettings =
    Seq("useLargeVarTypes", "compression.codec").map("spark.sql.execution.arrow." + _)

  /** Settings that change how a worker is started, and that must have their defaults. */
  private val WorkerSettings =
    Seq("udf.profiler", "worker.logging.enabled").map("spark.sql.pyspark." + _)

  /** The code that calls Spark's runners lies in a package of Spark's, and so in no [[Part]]. */
  private lazy val unlinked = Linkage.whyNot(Part.Python).orElse {
    Linkage.problemFrom(Workers.getClass.getName).map { problem =>
      s"this build of Spark runs Python in a way that Accel does not know ($problem)"
    }
  }

  /** The operator as a whole, for planning. */
  def translate(
      writer: PlanWriter,
      op: SparkPlan,
      python: PythonOperator,
      child: Rel): Translated[Rel] = {
    val kind = PythonEvalType.toString(python.evalType)
    for {
      _ <- unlinked.orElse(Workers.whyNot(op.conf)).toLeft(())
      _ <- refuseIf(!EvalTypes(kind), s"a Python function of the kind $kind is not supported")
      _ <- refuseIf(
        Fields.of(op).exists { case (name, value) => name == "profile" && value != None },
        "a resource profile is not supported")
      _ <- checkDefaults(WorkerSettings, op.conf)
      _ <- checkArrow((python.input ++ python.results).map(_.dataType), op.conf)
      schema <- Types.struct(op.output.map(_.dataType))
      rows <- input(writer, python, child)
    } yield Rels.extension(rows, HostOperator.newBuilder().setSchema(schema).build())
  }

  /** The top of the fragment below the operator, which computes the functions' arguments. */
  def input(writer: PlanWriter, python: PythonOperator, child: Rel): Translated[Rel] =
    Operators.project(writer, child, python.childOutput, python.input)

  /** Whether Accel can make the Arrow batches that Spark would, for columns of these types. */
  def checkArrow(types: Seq[DataType], conf: SQLConf): Translated[Unit] = types
    .find(!BatchBuilder.supports(_))
    .map(unknown => s"the type ${unknown.sql} cannot be converted to Arrow natively")
    .toLeft(())
    .flatMap(_ => checkDefaults(BatchSettings, conf))

  private def checkDefaults(keys: Seq[String], conf: SQLConf): Translated[Unit] =
    keys.find(SparkSettings.isChanged(conf, _)).map(key => s"$key is not supported").toLeft(())
}
