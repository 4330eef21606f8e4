package org.apache.spark.sql.accel.boundary.arrow

import io.accel.proto.Batch

import org.apache.spark.sql.accel.boundary.{Layout, MappedRegion, Parcel}

/** A run of `rows` rows of Arrow columns. Each column comes with the row at which the run starts. */
private[accel] final case class ArrowRows(columns: Seq[(ArrowColumn, Int)], rows: Int)
    extends Parcel {
  override lazy val size: Long = columns.map { case (column, start) =>
    column.size(start, rows)
  }.sum

  override def moveTo(region: MappedRegion, offset: Long, batch: Batch.Builder): Long = {
    val space = new Space(region, offset)
    batch.setRows(rows)
    for ((column, start) <- columns) column.copy(start, rows, space, batch.addColumnsBuilder())
    space.next
  }

  def take(count: Int): ArrowRows = copy(rows = count)

  def drop(count: Int): ArrowRows =
    ArrowRows(columns.map { case (column, start) => column -> (start + count) }, rows - count)

  /** These rows, in pieces that suit the engine as batches. */
  def pieces: Iterator[ArrowRows] =
    Iterator.range(0, rows, Layout.MaxRows).flatMap { start =>
      drop(start).take(Layout.MaxRows.min(rows - start)).halved
    }

  private def halved: Iterator[ArrowRows] =
    if (rows == 1 || size <= ArrowRows.MaxPieceBytes) Iterator.single(this)
    else take(rows / 2).halved ++ drop(rows / 2).halved
}

private[accel] object ArrowRows {
  private val MaxPieceBytes = 1 << 19

  def all(columns: Seq[ArrowColumn], rows: Int): ArrowRows = ArrowRows(columns.map(_ -> 0), rows)
}
