package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}

/**
 * Functions that exist only over a window. The ranking functions get no arguments, because their
 * children in Spark (`RankLike`) merely repeat the window's ORDER BY.
 */
private[functions] object WindowFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[RowNumber]("row_number"),
    plain[Rank]("rank").arguments(_ => Nil),
    plain[DenseRank]("dense_rank").arguments(_ => Nil),
    plain[PercentRank]("percent_rank").arguments(_ => Nil),
    plain[CumeDist]("cume_dist"),
    plain[NTile]("ntile"),
    plain[Lead]("lead"),
    plain[Lag]("lag"),
    plain[NthValue]("nth_value")
  )
}
