package org.apache.spark.sql.accel.table.iceberg

import java.lang.reflect.Constructor

import org.apache.commons.lang3.reflect.{FieldUtils, MethodUtils}

/** Reaches into the classes of Iceberg's Spark source, nearly all of which are package-private. */
private object Internals {
  private val Package = "org.apache.iceberg.spark.source."

  def isFromIceberg(value: AnyRef): Boolean =
    value != null && value.getClass.getName.startsWith(Package)

  /** Whether `value` is of exactly one of the named classes. */
  def isOneOf(value: AnyRef, names: String*): Boolean =
    names.exists(Package + _ == value.getClass.getName)

  def named(name: String): Class[_] = Class.forName(Package + name)

  def constructor(name: String, parameter: Class[_]): Constructor[_] = {
    val found = named(name).getDeclaredConstructor(parameter)
    found.setAccessible(true)
    found
  }

  /** The field with the first of these names that the object has. Releases differ in their names. */
  def optionalField[T](owner: AnyRef, names: String*): Option[T] =
    names.flatMap(name => Option(FieldUtils.getField(owner.getClass, name, true))).headOption.map {
      _.get(owner).asInstanceOf[T]
    }

  def field[T](owner: AnyRef, names: String*): T = optionalField[T](owner, names: _*).getOrElse {
    throw new NoSuchFieldError(s"${owner.getClass.getName}.${names.head}")
  }

  def call[T](owner: AnyRef, method: String): T =
    MethodUtils.invokeMethod(owner, true, method).asInstanceOf[T]
}
