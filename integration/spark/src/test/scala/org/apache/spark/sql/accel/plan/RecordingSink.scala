package org.apache.spark.sql.accel.plan

import scala.collection.concurrent.TrieMap

import java.util

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** A V2 format that notes the first column, a long, of the rows that each task writes to it. */
final class RecordingSink extends TableProvider with SupportsWrite {
  override def inferSchema(options: CaseInsensitiveStringMap): StructType = new StructType
  override def getTable(s: StructType, p: Array[Transform], o: util.Map[String, String]): Table =
    this

  override def name: String = "recording"
  override def schema: StructType = new StructType
  override def capabilities: util.Set[TableCapability] =
    util.Set.of(TableCapability.BATCH_WRITE, TableCapability.ACCEPT_ANY_SCHEMA)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = new WriteBuilder {
    override def build(): Write = new Write {
      override def toBatch: BatchWrite = RecordingSink.Job
    }
  }
}

object RecordingSink {
  private val written = TrieMap.empty[Int, Seq[Long]]

  /** What has been written since the last call, by partition. */
  def drain(): Map[Int, Seq[Long]] =
    try written.toMap
    finally written.clear()

  private object Job extends BatchWrite with DataWriterFactory {
    override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = this
    override def commit(messages: Array[WriterCommitMessage]): Unit = ()
    override def abort(messages: Array[WriterCommitMessage]): Unit = ()

    override def createWriter(partition: Int, task: Long): DataWriter[InternalRow] =
      new DataWriter[InternalRow] {
        private val values = Seq.newBuilder[Long]
        override def write(row: InternalRow): Unit = values += row.getLong(0)
        override def abort(): Unit = ()
        override def close(): Unit = ()
        override def commit(): WriterCommitMessage = {
          written(partition) = values.result()
          null
        }
      }
  }
}
