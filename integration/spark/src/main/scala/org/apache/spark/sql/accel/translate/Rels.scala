package org.apache.spark.sql.accel.translate

import scala.jdk.CollectionConverters._

import com.google.protobuf.{Message, Any => AnyProto}
import io.accel.proto.{BroadcastInput, HostInput, Opaque, Pipelined, ShuffleInput}
import io.substrait.proto._

import org.apache.spark.sql.accel.boundary.Types
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.python.EvalPythonExec
import org.apache.spark.sql.types.{ArrayType, DataType, MapType, StructField, StructType}

/** Builders for simple Substrait relations, and for the fields that all relations have. */
object Rels {

  /**
   * Labels `rel` with the id of the Spark plan node that it comes from. One node may become several
   * relations, and only the top one is labelled.
   */
  def node(id: Int, rel: Rel): Rel = editCommon(rel)(_.getHintBuilder.setAlias(id.toString))

  /**
   * Marks a relation whose operator Spark would run in whole-stage generated code. There Spark
   * computes a column only where it is first used, so the engine must not raise that column's
   * errors for rows that are dropped earlier.
   */
  private[translate] def pipelined(rel: Rel): Rel =
    editCommon(rel)(_.getAdvancedExtensionBuilder.addOptimization(PipelinedHint))

  private val PipelinedHint = AnyProto.pack(Pipelined.getDefaultInstance)

  def hostInput(schema: StructType): Translated[Rel] = leaf(schema, HostInput.getDefaultInstance)

  def shuffleInput(schema: StructType): Translated[Rel] =
    leaf(schema, ShuffleInput.getDefaultInstance)

  def broadcastInput(schema: StructType): Translated[Rel] =
    leaf(schema, BroadcastInput.getDefaultInstance)

  /**
   * A placeholder for an operator that stays on Spark. `types` are its output types, or None if
   * native operators cannot read its output.
   */
  def opaque(reason: String, types: Option[Seq[DataType]], op: SparkPlan, inputs: Seq[Rel]): Rel = {
    val detail = Opaque.newBuilder().setReason(reason).setColumnar(op.supportsColumnar)
    detail.setSlow(op.isInstanceOf[EvalPythonExec])
    types.flatMap(Types.struct(_).toOption).foreach(detail.setSchema)
    val rel = ExtensionMultiRel.newBuilder().setDetail(AnyProto.pack(detail.build()))
    Rel.newBuilder().setExtensionMulti(rel.addAllInputs(inputs.asJava)).build()
  }

  private[translate] def leaf(schema: StructType, table: Message): Translated[Rel] =
    read(schema, table).map(Rel.newBuilder().setRead(_).build())

  private[translate] def read(schema: StructType, table: Message): Translated[ReadRel.Builder] =
    Types.struct(schema.map(_.dataType)).map { types =>
      val names = allFields(schema).map(_.name)
      ReadRel
        .newBuilder()
        .setBaseSchema(NamedStruct.newBuilder().setStruct(types).addAllNames(names.asJava))
        .setExtensionTable(ReadRel.ExtensionTable.newBuilder().setDetail(AnyProto.pack(table)))
    }

  /** The struct fields at every depth of a type, depth first, as Substrait lists their names. */
  private[accel] def allFields(dataType: DataType): Seq[StructField] = dataType match {
    case struct: StructType => struct.flatMap(field => field +: allFields(field.dataType))
    case ArrayType(element, _) => allFields(element)
    case MapType(key, value, _) => allFields(key) ++ allFields(value)
    case _ => Nil
  }

  /** A projection that outputs the columns of `input`, followed by `expressions`. */
  private[translate] def append(input: Rel, expressions: Seq[Expression]): Rel = {
    val project = ProjectRel.newBuilder().setInput(input).addAllExpressions(expressions.asJava)
    Rel.newBuilder().setProject(project).build()
  }

  /**
   * A relation of a kind that Substrait lacks, with one input. `detail` describes it, and is one of
   * the messages in `plan.proto`.
   */
  private[translate] def extension(input: Rel, detail: Message): Rel = {
    val rel = ExtensionSingleRel.newBuilder().setInput(input).setDetail(AnyProto.pack(detail))
    Rel.newBuilder().setExtensionSingle(rel).build()
  }

  /** Makes `rel` output only the columns at these positions, in this order. */
  private[translate] def emit(rel: Rel, columns: Seq[Int]): Rel = editCommon(rel) {
    _.setEmit(RelCommon.Emit.newBuilder().addAllOutputMapping(columns.map(Int.box).asJava))
  }

  private[translate] def enhancement(options: Message): AdvancedExtension =
    AdvancedExtension.newBuilder().setEnhancement(AnyProto.pack(options)).build()

  private def editCommon(rel: Rel)(edit: RelCommon.Builder => Any): Rel = {
    val kind = Rel.getDescriptor.findFieldByNumber(rel.getRelTypeCase.getNumber)
    val body = rel.getField(kind).asInstanceOf[Message]
    val field = body.getDescriptorForType.findFieldByName("common")
    val common = body.getField(field).asInstanceOf[RelCommon].toBuilder
    edit(common)
    Rel.newBuilder().setField(kind, body.toBuilder.setField(field, common.build()).build()).build()
  }
}
