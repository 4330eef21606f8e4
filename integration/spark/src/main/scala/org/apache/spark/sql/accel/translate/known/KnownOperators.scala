package org.apache.spark.sql.accel.translate.known

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.sql.accel.shim.{Fields, Streaming}
import org.apache.spark.sql.accel.table.{TableFormats, TableWriteExec}
import org.apache.spark.sql.accel.translate.{each, Translated}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, WriteFilesExec}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}

/**
 * What the translation understands of one class of Spark's.
 *
 * @param unsupported boolean fields that must be false, each with what it turns on
 */
private[accel] final case class KnownClass(
    name: String,
    fields: Set[String],
    settings: KnownSettings,
    unsupported: Map[String, String] = Map.empty) {

  def without(field: String, feature: String): KnownClass =
    copy(fields = fields + field, unsupported = unsupported + (field -> feature))
}

private[accel] object KnownOperators {

  /** Settings that many operators read, and that affect only their text or their speed. */
  private val Harmless =
    """codegen.methodSplitThreshold debug.maxToStringFields execution.usePartitionEvaluator
    optimizer.expressionProjectionCandidateLimit"""
  private val Aggregate = """requiredChildDistributionExpressions isStreaming numShufflePartitions
    groupingExpressions aggregateExpressions aggregateAttributes initialInputBufferOffset
    resultExpressions child"""
  private val Join = "leftKeys rightKeys joinType condition left right isSkewJoin"

  val All: Seq[KnownClass] = Seq(
    of[FilterExec](
      "condition child",
      """subexpressionElimination.enabled subexpressionElimination.filterExec.enabled"""),
    of[ProjectExec]("projectList child", "subexpressionElimination.enabled"),
    of[SampleExec]("lowerBound upperBound withReplacement seed child"),
    of[RangeExec]("range"),
    KnownClass(
      "org.apache.spark.sql.execution.EmptyRelationExec",
      Set("logical"),
      new KnownSettings(Harmless)),
    of[LocalTableScanExec]("output rows stream", "leafNodeDefaultParallelism")
      .without("useSingleTask", "single-task execution"),
    of[CoalesceExec]("numPartitions child"),
    of[UnionExec](
      "children",
      """codegen.wholeStage.union.enabled codegen.wholeStage.union.maxChildren
        unionOutputPartitioning"""),
    of[ExpandExec]("projections output child").without("useSingleTask", "single-task execution"),
    of[GenerateExec]("generator requiredChildOutput outer generatorOutput child"),
    of[SortExec]("sortOrder global child testSpillFrequency", "sort.enableRadixSort"),
    of[TakeOrderedAndProjectExec]("limit sortOrder projectList child offset"),
    of[CollectLimitExec]("limit child offset"),
    of[GlobalLimitExec]("limit child offset"),
    of[LocalLimitExec]("limit child"),
    of[ShuffleExchangeExec](
      "outputPartitioning child shuffleOrigin advisoryPartitionSize",
      """execution.rangeExchange.sampleSizePerPartition execution.sortBeforeRepartition
        shuffle.orderIndependentChecksum.enabled
        shuffle.orderIndependentChecksum.enableFullRetryOnMismatch
        shuffle.orderIndependentChecksum.enableQueryLevelRollbackOnMismatch"""
    )
      .without("pipelined", "a pipelined shuffle"),
    of[BroadcastExchangeExec]("mode child", "broadcastTimeout maxBroadcastTableSize"),
    of[BroadcastHashJoinExec](
      s"$Join buildSide isNullAwareAntiJoin",
      """execution.broadcastHashJoin.outputPartitioningExpandLimit
        join.splitStreamedSideJoinCondition session.timeZone"""
    ),
    of[ShuffledHashJoinExec](
      s"$Join buildSide",
      """codegen.join.buildSideOuterShuffledHashJoin.enabled
        codegen.join.fullOuterShuffledHashJoin.enabled join.splitStreamedSideJoinCondition
        session.timeZone shuffle.spreadNullJoinKeys.enabled"""
    ),
    of[SortMergeJoinExec](
      Join,
      """codegen.join.existenceSortMergeJoin.enabled
        codegen.join.fullOuterSortMergeJoin.enabled join.splitStreamedSideJoinCondition
        shuffle.spreadNullJoinKeys.enabled sortMergeJoinExec.buffer.in.memory.threshold
        sortMergeJoinExec.buffer.spill.size.threshold
        sortMergeJoinExec.buffer.spill.threshold"""
    ),
    of[BroadcastNestedLoopJoinExec]("left right buildSide joinType condition"),
    of[CartesianProductExec](
      "left right condition",
      """cartesianProductExec.buffer.in.memory.threshold
        cartesianProductExec.buffer.spill.size.threshold
        cartesianProductExec.buffer.spill.threshold"""
    ),
    of[HashAggregateExec](
      Aggregate,
      """codegen.aggregate.fastHashMap.capacityBit codegen.aggregate.map.twolevel.enabled
        codegen.aggregate.map.twolevel.partialOnly codegen.aggregate.map.vectorized.enable
        codegen.aggregate.splitAggregateFunc.enabled"""
    ),
    of[ObjectHashAggregateExec](Aggregate, "objectHashAggregate.sortBased.fallbackThreshold"),
    of[SortAggregateExec](
      Aggregate,
      """codegen.aggregate.sortAggregate.enabled
        codegen.aggregate.sortAggregate.withKeys.enabled
        codegen.aggregate.splitAggregateFunc.enabled"""
    ),
    of[WindowExec](
      "windowExpression partitionSpec orderSpec child",
      """session.timeZone window.segmentTree.blockSize window.segmentTree.enabled
        window.segmentTree.fanout window.segmentTree.minPartitionRows
        windowExec.buffer.in.memory.threshold windowExec.buffer.spill.threshold""",
      families = "window."
    ),
    of[MergingSessionsExec](s"$Aggregate sessionExpression"),
    of[UpdatingSessionsExec](
      "isStreaming numShufflePartitions groupingExpression sessionExpression child",
      """sessionWindow.buffer.in.memory.threshold sessionWindow.buffer.spill.size.threshold
        sessionWindow.buffer.spill.threshold"""
    ),
    of[CollectMetricsExec](
      "name metricExpressions child",
      "legacy.observeMetricsAggregateAllAttempts"),
    of[Streaming.EventTimeWatermarkExec]("nodeId eventTime delay child"),
    of[WindowGroupLimitExec]("partitionSpec orderSpec rankLikeFunction limit mode child"),
    of[WriteFilesExec]("child fileFormat partitionColumns bucketSpec options staticPartitions"),
    of[FileSourceScanExec](
      """relation stream output requiredSchema partitionFilters optionalBucketSet
      optionalNumCoalescedBuckets dataFilters tableIdentifier disableBucketedScan""",
      """codegen.wholeStage files.maxPartitionBytes files.openCostInBytes
        legacy.bucketedTableScan.outputOrdering maxMetadataStringLength
        optimizer.singleTaskExecution.maxNumFiles optimizer.singleTaskExecution.minNumBytes
        optimizer.singleTaskExecution.minNumFiles parquet.enableVectorizedReader
        redaction.string.regex sources.bucketing.enabled"""
    )
      .without("markedForSingleTaskExecution", "single-task execution"),
    of[HadoopFsRelation](
      "location partitionSchema dataSchema bucketSpec fileFormat options sparkSession",
      """caseSensitive defaultSizeInBytes sources.fileCompressionFactor"""),
    of[InMemoryTableScanExec](
      "attributes predicates relation",
      """codegen.maxFields inMemoryColumnarStorage.enableVectorizedReader
        inMemoryColumnarStorage.partitionPruning inMemoryTableScanStatistics.enable"""
    ),
    of[TableWriteExec]("sink child")
  ) ++ KnownPython.Operators ++ TableFormats.all.flatMap(_.operators)

  private val byName = All.map(known => known.name -> known).toMap

  /** Refuses an operator with a class, a field or a changed setting that is not known. */
  def check(op: SparkPlan): Translated[Unit] = for {
    known <- checkFields(op)
    _ <- known.settings.check(op.conf)
    _ <- op match {
      case scan: FileSourceScanExec =>
        checkFields(scan.relation).flatMap(_ => KnownSettings.ofParquet.check(op.conf))
      case _: WriteFilesExec => KnownSettings.ofParquet.check(op.conf)
      case _ => Right(())
    }
  } yield ()

  /** Looks `value` up by its exact class, since a subclass may add behaviour of its own. */
  private def checkFields(value: Product): Translated[KnownClass] = for {
    known <- byName.get(value.getClass.getName).toRight {
      s"this operator is a variant of Spark's, ${value.getClass.getName}, that Accel does not know"
    }
    _ <- each(Fields.of(value)) {
      case (field, _) if !known.fields(field) =>
        Left(
          s"on this build of Spark the operator has a property, $field, that Accel does not know")
      case (field, true) if known.unsupported.contains(field) =>
        Left(s"${known.unsupported(field)} is not supported")
      case _ => Right(())
    }
  } yield known

  def of[T: ClassTag](fields: String, settings: String = "", families: String = "") =
    KnownClass(
      classTag[T].runtimeClass.getName,
      words(fields),
      new KnownSettings(s"$Harmless $settings", families))
}
