package org.apache.spark.sql.accel.exec.write

import java.io.{CharArrayWriter, Writer}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.csv.{CSVOptions, UnivocityGenerator}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.json.{JacksonGenerator, JSONOptions}
import org.apache.spark.sql.types.{DataType, StringType, StructType}
import org.apache.spark.unsafe.types.UTF8String

/**
 * The text that a file has for a row, with its line separator. The children are the row's columns.
 * The engine computes it, and asks Spark only for a rare row, such as one with invalid UTF-8.
 */
private[accel] sealed trait Line extends Expression with CodegenFallback {

  /** Makes Spark's generator, which throws if an option is not valid. */
  protected def generator(out: Writer): InternalRow => Unit

  @transient private lazy val text = new CharArrayWriter
  @transient private lazy val generate = generator(text)

  def checkOptions(): Unit = generator(new CharArrayWriter)

  override def dataType: DataType = StringType
  override def nullable: Boolean = false
  override def stateful: Boolean = true

  override def eval(input: InternalRow): Any = {
    text.reset()
    generate(InternalRow.fromSeq(children.map(_.eval(input))))
    UTF8String.fromString(text.toString)
  }
}

private[accel] final case class CsvLine(
    children: Seq[Expression],
    schema: StructType,
    options: CSVOptions)
    extends Line {

  /** The text at the start of each file. */
  def header: String = {
    val out = new CharArrayWriter
    val csv = new UnivocityGenerator(schema, out, options)
    if (options.headerFlag) csv.writeHeaders()
    csv.close()
    out.toString
  }

  override protected def generator(out: Writer): InternalRow => Unit = {
    val csv = new UnivocityGenerator(schema, out, options)
    row => {
      csv.write(row)
      csv.flush()
    }
  }

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}

private[accel] final case class JsonLine(
    children: Seq[Expression],
    schema: StructType,
    options: JSONOptions)
    extends Line {

  override protected def generator(out: Writer): InternalRow => Unit = {
    val json = new JacksonGenerator(schema, out, options)
    row => {
      json.write(row)
      json.writeLineEnding()
      json.flush()
    }
  }

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(children = newChildren)
}
