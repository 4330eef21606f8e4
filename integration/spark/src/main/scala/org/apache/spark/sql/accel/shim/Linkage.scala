package org.apache.spark.sql.accel.shim

import java.lang.invoke.{MethodHandles, MethodType}
import java.lang.reflect.{Method, Modifier}

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.objectweb.asm.{ClassReader, Opcodes, Type}
import org.objectweb.asm.tree._

/**
 * Finds out, as the application starts, which [[Part]]s of Accel link to the running Spark.
 *
 * The JVM resolves a method only when it is first called. On a vendor's build that lacks, say, the
 * method that commits a shuffle file, a query would be planned natively and then fail in its tasks.
 * So this object reads the bytecode of each part, and resolves every use of Spark in it beforehand.
 */
private[accel] object Linkage {
  private val Package = "org.apache.spark.sql.accel."

  /** The classes from which all the others of every part can be reached. */
  private val Roots = Seq(
    "AccelDriverPlugin",
    "AccelExecutorPlugin",
    "exec.AccelExec$",
    "plan.AccelExtensions",
    "table.CheckConstraints",
    "table.CountRows",
    "table.MatchOnce",
    "translate.Interpreted",
    "translate.WholeStage$",
    "translate.functions.Call",
    "translate.functions.JsonTupleRows"
  ).map(Package + _)

  /** The methods through which Spark calls Accel, and for which it has a default of its own. */
  private val Hooks = Set("write", "doExecuteWrite", "doExecuteBroadcast", "doExecuteColumnar")

  private val loader = getClass.getClassLoader

  /** For each part that does not link, the first thing that it misses. */
  private lazy val broken: Map[Part, String] = problemsFrom(Roots, partOf)

  /** The first thing that a table format's package misses in the format's library or in Spark. */
  def problemFrom(root: String): Option[String] = {
    val own = root.take(root.lastIndexOf('.') + 1)
    problemsFrom(Seq(root), name => Some(own).filter(name.startsWith)).get(own)
  }

  /** Checks the classes that can be reached from `roots` through those that belong to some part. */
  private def problemsFrom[P](roots: Seq[String], partOf: String => Option[P]): Map[P, String] =
    synchronized {
      val problems = mutable.Map.empty[P, String]
      val seen = mutable.Set.empty[String]
      def visit(name: String): Unit = for (part <- partOf(name) if seen.add(name)) {
        val code = read(name)
        if (!problems.contains(part)) check(name, code).foreach(problems(part) = _)
        classesUsedBy(code).foreach(visit)
      }
      roots.foreach(visit)
      problems.toMap
    }

  def whyNot(part: Part): Option[String] = broken.get(part).map { problem =>
    s"native ${part.name} do not link to this build of Spark ($problem)"
  }

  /** One message about all the parts that are off, if any are. */
  def warning: Option[String] = Some(Part.All.flatMap(whyNot)).filter(_.nonEmpty).map { reasons =>
    s"Accel leaves some work to Spark, because ${reasons.mkString("; and ")}."
  }

  private def partOf(name: String): Option[Part] =
    Part.All.find(_.classes.exists(start => name.startsWith(Package + start)))

  private def read(name: String): ClassNode = {
    val code = new ClassNode
    Using.resource(loader.getResourceAsStream(name.replace('.', '/') + ".class")) { file =>
      new ClassReader(file).accept(code, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES)
    }
    code
  }

  private def instructions(code: ClassNode): Iterator[AbstractInsnNode] =
    code.methods.asScala.iterator.flatMap(_.instructions.iterator.asScala)

  private def classesUsedBy(code: ClassNode): Iterator[String] = {
    val used = instructions(code).collect {
      case call: MethodInsnNode => call.owner
      case field: FieldInsnNode => field.owner
      case test: TypeInsnNode => test.desc
    }
    (Iterator(code.superName) ++ code.interfaces.asScala ++ used).map(_.replace('/', '.'))
  }

  /** The first thing that a class of Accel needs and this Spark lacks. */
  private def check(name: String, code: ClassNode): Option[String] =
    try {
      val own = Class.forName(name, false, loader)
      val lookup = MethodHandles.privateLookupIn(own, MethodHandles.lookup)
      instructions(code).foreach(resolve(lookup, _))
      unimplemented(own).orElse(lostHook(own, code))
    } catch {
      case e @ (_: ReflectiveOperationException | _: LinkageError | _: TypeNotPresentException) =>
        Some(Option(e.getCause).getOrElse(e).toString)
    }

  private val resolved = mutable.Set.empty[(String, String, String)]

  /** Throws if the instruction uses a class or a member of Spark or its libraries that is gone. */
  private def resolve(lookup: MethodHandles.Lookup, instruction: AbstractInsnNode): Unit = {
    def once(owner: String, name: String, descriptor: String)(find: Class[_] => Any): Unit =
      if (owner.startsWith("org/") && !resolved((owner, name, descriptor))) {
        val ownerName = owner.replace('/', '.')
        // A part is not at fault for another part's class that it merely names.
        if (!ownerName.startsWith(Package) || ownerName == lookup.lookupClass.getName) {
          find(Class.forName(ownerName, false, loader))
          resolved += ((owner, name, descriptor))
        }
      }
    def signature(descriptor: String) = MethodType.fromMethodDescriptorString(descriptor, loader)
    instruction match {
      case call: MethodInsnNode =>
        once(call.owner, call.name, call.desc) { owner =>
          if (owner.isInterface != call.itf) throw new IncompatibleClassChangeError(owner.getName)
          val method = signature(call.desc)
          if (call.name == "<init>") owner.getDeclaredConstructor(method.parameterArray: _*)
          else if (call.getOpcode == Opcodes.INVOKESTATIC)
            lookup.findStatic(owner, call.name, method)
          else lookup.findVirtual(owner, call.name, method)
        }
      case field: FieldInsnNode if field.owner != Type.getInternalName(lookup.lookupClass) =>
        once(field.owner, field.name, field.desc) { owner =>
          val fieldType = signature(s"()${field.desc}").returnType
          if (field.getOpcode == Opcodes.GETSTATIC)
            lookup.findStaticGetter(owner, field.name, fieldType)
          else lookup.findGetter(owner, field.name, fieldType)
        }
      case test: TypeInsnNode => once(test.desc, "", "")(identity)
      case _ =>
    }
  }

  /** An abstract method that Spark has added to a supertype, which is an `AbstractMethodError`. */
  private def unimplemented(own: Class[_]): Option[String] =
    if (Modifier.isAbstract(own.getModifiers)) None
    else {
      own.getMethods.find(method => Modifier.isAbstract(method.getModifiers)).map { method =>
        s"Accel does not implement ${method.getDeclaringClass.getName}.${method.getName}"
      }
    }

  /** A hook whose parameters Spark has changed. Spark would call its default and not Accel's. */
  private def lostHook(own: Class[_], code: ClassNode): Option[String] = {
    val ours = code.methods.asScala.filter(method => Hooks(method.name)).groupBy(_.name)
    def isLost(theirs: Method) =
      theirs.getDeclaringClass.getName.startsWith("org.apache.spark.") &&
        ours.get(theirs.getName).exists(!_.exists(_.desc == Type.getMethodDescriptor(theirs)))
    if (ours.isEmpty) None
    else own.getMethods.find(isLost).map(theirs => s"Accel does not implement $theirs")
  }
}
