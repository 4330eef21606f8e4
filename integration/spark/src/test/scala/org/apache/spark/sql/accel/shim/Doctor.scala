package org.apache.spark.sql.accel.shim

import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import org.objectweb.asm.{ClassReader, ClassWriter, Type}
import org.objectweb.asm.Opcodes._
import org.objectweb.asm.tree._

/**
 * Writes changed copies of Spark's classes into `folder`. Ahead of Spark's jars on a class path,
 * they make a build of Spark that differs from Apache's, as a vendor's does.
 */
private final class Doctor(folder: Path) {

  /** Renames a method. Spark's `callers` are changed to match, so that only Accel misses it. */
  def renameMethod(owner: String, method: String, callers: String*): Unit =
    for (name <- owner +: callers) edit(name) { code =>
      val declared = code.methods.asScala.filter(m => name == owner && m.name == method)
      val calls = code.methods.asScala.flatMap(_.instructions.asScala).collect {
        case call: MethodInsnNode if call.name == method && call.owner == internal(owner) => call
      }
      require(declared.nonEmpty || calls.nonEmpty, s"$name has no use of $method")
      declared.foreach(_.name += "2")
      calls.foreach(_.name += "2")
    }

  /** Hides a class behind an empty file, so that loading it gives a `LinkageError`. */
  def removeClass(name: String): Unit = {
    val file = folder.resolve(s"${internal(name)}.class")
    Files.createDirectories(file.getParent)
    Files.createFile(file)
  }

  /** Declares a method in an abstract class or an interface. Spark never calls it. */
  def addAbstractMethod(owner: String, method: String): Unit =
    edit(owner)(_.methods.add(new MethodNode(ACC_PUBLIC | ACC_ABSTRACT, method, "()V", null, null)))

  /**
   * Gives a case class a last field, a boolean that is always true. The class keeps its old
   * constructor too, as one that must stay binary compatible does.
   */
  def addField(owner: String, field: String): Unit = edit(owner) { code =>
    def method(name: String, descriptor: String)(body: MethodNode => Unit): MethodNode = {
      val added = new MethodNode(ACC_PUBLIC, name, descriptor, null, null)
      body(added)
      code.methods.add(added)
      added
    }
    def named(name: String) = code.methods.asScala.find(_.name == name).get
    val old = code.methods.asScala.filter(_.name == "<init>").maxBy(_.parameters.size)
    val types = Type.getArgumentTypes(old.desc)
    method("<init>", old.desc.replace(")", "Z)")) { constructor =>
      (old.parameters.asScala.map(_.name) :+ field).foreach(constructor.visitParameter(_, 0))
      constructor.visitVarInsn(ALOAD, 0)
      types.foldLeft(1) { (slot, parameter) =>
        constructor.visitVarInsn(parameter.getOpcode(ILOAD), slot)
        slot + parameter.getSize
      }
      constructor.visitMethodInsn(INVOKESPECIAL, code.name, "<init>", old.desc, false)
      constructor.visitInsn(RETURN)
    }
    method(field, "()Z") { getter =>
      getter.visitInsn(ICONST_1)
      getter.visitInsn(IRETURN)
    }
    code.methods.remove(named("productArity"))
    method("productArity", "()I") { arity =>
      arity.visitLdcInsn(types.length + 1)
      arity.visitInsn(IRETURN)
    }
    val element = named("productElement")
    element.name = "oldElement"
    method("productElement", element.desc) { choice =>
      val isOld = new org.objectweb.asm.Label
      choice.visitVarInsn(ILOAD, 1)
      choice.visitLdcInsn(types.length)
      choice.visitJumpInsn(IF_ICMPLT, isOld)
      choice.visitFieldInsn(GETSTATIC, "java/lang/Boolean", "TRUE", "Ljava/lang/Boolean;")
      choice.visitInsn(ARETURN)
      choice.visitLabel(isOld)
      choice.visitFrame(F_SAME, 0, null, 0, null)
      choice.visitVarInsn(ALOAD, 0)
      choice.visitVarInsn(ILOAD, 1)
      choice.visitMethodInsn(INVOKEVIRTUAL, code.name, element.name, element.desc, false)
      choice.visitInsn(ARETURN)
    }
  }

  private def internal(name: String) = s"org/apache/spark/${name.replace('.', '/')}"

  private def edit(name: String)(change: ClassNode => Any): Unit = {
    val file = folder.resolve(s"${internal(name)}.class")
    val code = new ClassNode
    val reader =
      if (Files.exists(file)) new ClassReader(Files.readAllBytes(file))
      else new ClassReader(getClass.getResourceAsStream(s"/${internal(name)}.class"))
    reader.accept(code, 0)
    change(code)
    val writer = new ClassWriter(ClassWriter.COMPUTE_MAXS)
    code.accept(writer)
    Files.createDirectories(file.getParent)
    Files.write(file, writer.toByteArray)
  }
}
