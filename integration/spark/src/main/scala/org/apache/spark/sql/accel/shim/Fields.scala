package org.apache.spark.sql.accel.shim

import java.lang.reflect.Constructor

import scala.collection.concurrent.TrieMap

/**
 * Lists the fields of a case class as it is in the running Spark. Scala 2.12 has no
 * `productElementNames`, so the names come from the parameters of the class's constructor.
 */
private[accel] object Fields {
  private val namesByClass = TrieMap.empty[Class[_], Seq[String]]

  /** The name and the value of each field. A field whose name cannot be found is called "?". */
  def of(value: Product): Seq[(String, Any)] = {
    val names = namesOf(value.getClass)
    Seq.tabulate(value.productArity)(i => names.lift(i).getOrElse("?") -> value.productElement(i))
  }

  /** The parameters of the primary constructor: the one with the most that are also accessors. */
  def namesOf(owner: Class[_]): Seq[String] = {
    def accessors = owner.getMethods.filter(_.getParameterCount == 0).map(_.getName).toSet
    def parameters(constructor: Constructor[_]) = constructor.getParameters.toSeq.map(_.getName)
    namesByClass.getOrElseUpdate(
      owner, {
        val isAccessor = accessors
        val candidates = Nil +: owner.getDeclaredConstructors.toSeq.map(parameters)
        candidates.maxBy(names => (names.count(isAccessor), names.size))
      }
    )
  }
}
