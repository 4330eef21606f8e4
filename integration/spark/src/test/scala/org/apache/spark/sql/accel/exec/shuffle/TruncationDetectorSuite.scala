package org.apache.spark.sql.accel.exec.shuffle

import java.io.{EOFException, File}
import java.nio.ByteBuffer
import java.nio.file.Files

import scala.util.Using

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.SparkConf
import org.apache.spark.network.buffer.{FileSegmentManagedBuffer, ManagedBuffer, NioManagedBuffer}
import org.apache.spark.network.netty.SparkTransportConf
import org.apache.spark.util.Utils

class TruncationDetectorSuite extends AnyFunSuite {
  private def size(block: ManagedBuffer): Int =
    Using.resource(new TruncationDetector(block.createInputStream()))(_.readAllBytes().length)

  test("a block is read whole, or fails if its file ends first") {
    val file = new File(Utils.createTempDir(), "shuffle.data")
    Files.write(file.toPath, new Array[Byte](100))
    val conf = SparkTransportConf.fromSparkConf(new SparkConf(false), "shuffle")
    def segment(length: Long) = new FileSegmentManagedBuffer(conf, file, 40, length)
    assert(size(segment(50)) == 50 && size(segment(60)) == 60)
    assertThrows[EOFException](size(segment(61)))
    assert(size(new NioManagedBuffer(ByteBuffer.allocate(7))) == 7)
  }
}
