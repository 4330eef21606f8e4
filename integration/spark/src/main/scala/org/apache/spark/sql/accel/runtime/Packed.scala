package org.apache.spark.sql.accel.runtime

import java.io.ObjectOutputStream
import java.nio.ByteBuffer

import org.apache.spark.SparkEnv
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.util.Utils

/**
 * A value that is sent with every task, but that few tasks need. It travels as bytes, and a task
 * deserializes it on first use. Java's deserialization is the largest fixed cost of a task.
 *
 * @param original stays on the driver, which keeps its broadcasts and accumulators alive
 */
private[accel] final class Packed[T <: AnyRef](@transient private val original: T)
    extends Serializable {
  private var bytes: Array[Byte] = _

  @transient lazy val value: T =
    if (original != null) original
    else {
      val loader = Utils.getContextOrSparkClassLoader
      serializer.deserialize[AnyRef](ByteBuffer.wrap(bytes), loader).asInstanceOf[T]
    }

  private def serializer = SparkEnv.get.closureSerializer.newInstance()

  private def writeObject(out: ObjectOutputStream): Unit = {
    if (bytes == null) bytes = JavaUtils.bufferToArray(serializer.serialize[AnyRef](original))
    out.defaultWriteObject()
  }
}
