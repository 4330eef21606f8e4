package org.apache.spark.sql.accel.translate.known

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import org.objectweb.asm.{ClassReader, Type}
import org.objectweb.asm.tree.{ClassNode, MethodInsnNode, MethodNode}

import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.internal.SQLConf

/** Finds the SQL settings that a class of Spark reads, from its bytecode. */
private object SettingsRead {
  private val Conf = "org/apache/spark/sql/internal/SQLConf"
  private val ApiConf = "org/apache/spark/sql/internal/SqlApiConf"

  /** What every operator or expression inherits, and Accel's nodes do too. */
  private val Roots = Set("SparkPlan", "QueryPlan", "TreeNode", "Expression", "CodegenSupport")

  private lazy val accessors = read(Conf).get.methods.asScala.groupBy(_.name)

  /** The keys that the class, its supertypes and their companion objects read. */
  def by(owner: Class[_]): Set[String] = {
    val names = lineage(owner).map(Type.getInternalName).flatMap(name => Seq(name, name + "$"))
    val seen = mutable.Set.empty[String]
    def keys(method: MethodNode): Seq[String] = method.instructions.asScala.toSeq.flatMap {
      case call: MethodInsnNode if call.owner == Conf + "$" && call.desc.endsWith("ConfigEntry;") =>
        SQLConf.getClass.getMethods
          .find(getter => getter.getName == call.name && getter.getParameterCount == 0)
          .map(_.invoke(SQLConf).asInstanceOf[ConfigEntry[_]].key)
          .toSeq
      case call: MethodInsnNode if Set(Conf, ApiConf)(call.owner) && seen.add(call.name) =>
        accessors.getOrElse(call.name, Nil).flatMap(keys)
      case _ => Nil
    }
    names.flatMap(read).flatMap(_.methods.asScala).flatMap(keys).toSet
  }

  private def lineage(owner: Class[_]): Seq[Class[_]] =
    if (!owner.getName.startsWith("org.apache.spark.sql.") || Roots(owner.getSimpleName)) Nil
    else owner +: (Option(owner.getSuperclass).toSeq ++ owner.getInterfaces).flatMap(lineage)

  private def read(name: String): Option[ClassNode] =
    Option(getClass.getResourceAsStream(s"/$name.class")).map { file =>
      val code = new ClassNode
      try new ClassReader(file).accept(code, ClassReader.SKIP_DEBUG)
      finally file.close()
      code
    }
}
