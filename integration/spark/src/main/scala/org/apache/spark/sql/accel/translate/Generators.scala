package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import io.accel.proto.Generate
import io.substrait.proto.{ExpandRel, Rel}

import org.apache.spark.sql.accel.translate.functions.{
  FunctionNames,
  JsonTupleRows,
  VariantFunctions
}
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.execution.GenerateExec

/** Translates `ExpandExec` and `GenerateExec`, which turn one input row into several rows. */
private[translate] object Generators {

  def expand(scope: Scope, projections: Seq[Seq[Expression]], input: Rel): Translated[Rel] =
    each(projections.transpose)(scope.expressions).map { columns =>
      val rel = ExpandRel.newBuilder().setInput(input)
      columns.foreach(c =>
        rel.addFieldsBuilder().getSwitchingFieldBuilder.addAllDuplicates(c.asJava))
      // Substrait lists an expand's expressions by column, so with no columns the number of
      // projections would be lost. A dummy column, which is not output, keeps that number.
      if (columns.isEmpty) {
        val dummy = rel.addFieldsBuilder().getSwitchingFieldBuilder
        projections.foreach(_ => dummy.addDuplicates(Scope.long(0)))
      }
      Rels.emit(Rel.newBuilder().setExpand(rel).build(), columns.indices)
    }

  def generate(scope: Scope, op: GenerateExec, input: Rel): Translated[Rel] = {
    val columns = op.child.output
    def ordinals(of: Seq[Expression]) =
      of.map(column => columns.indexWhere(_.semanticEquals(column)))
    def repeating(per: Expression, detail: Generate.Builder, appended: Seq[Int]) =
      scope.expression(per).map { collection =>
        val rel = Rels.extension(input, detail.setCollection(collection).setOuter(op.outer).build())
        Rels.emit(rel, ordinals(op.requiredChildOutput) ++ appended)
      }
    def over(collection: Expression, position: Boolean, inline: Boolean) = repeating(
      collection,
      Generate.newBuilder().setPosition(position).setInline(inline),
      op.generatorOutput.indices.map(columns.size + _))
    op.generator match {
      case explode: ExplodeBase => over(explode.child, explode.position, inline = false)
      case Inline(structs) => over(structs, position = false, inline = true)
      case JsonTuple(children) => over(JsonTupleRows(children), position = false, inline = true)
      case VariantFunctions.Exploded(rows) => over(rows, position = false, inline = true)
      case stack: Stack => expand(scope, rowsOf(stack).map(op.requiredChildOutput ++ _), input)
      case ReplicateRows(count +: values) if !op.outer && !ordinals(values).contains(-1) =>
        repeating(count, Generate.newBuilder(), ordinals(values))
      case other => Left(FunctionNames.unsupported(other))
    }
  }

  /**
   * The rows of `stack(n, values...)`. As in Spark's `Stack.eval`, missing values become nulls:
   * `stack(2, a, b, c)` gives the rows (a, b) and (c, null).
   */
  private def rowsOf(stack: Stack): Seq[Seq[Expression]] = {
    val (values, fields) = (stack.children.tail, stack.elementSchema)
    Seq.tabulate(stack.children.head.eval().asInstanceOf[Int], fields.size) { (row, i) =>
      values.lift(row * fields.size + i).getOrElse(Literal(null, fields(i).dataType))
    }
  }
}
