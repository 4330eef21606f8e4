package org.apache.spark.sql.accel

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.SparkConf
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.accel.testing.SparkApi
import org.apache.spark.sql.internal.SQLConf.COLUMN_VECTOR_OFFHEAP_ENABLED

class OffHeapPoolSuite extends AnyFunSuite {
  private val On = "spark.memory.offHeap.enabled"
  private val Size = "spark.memory.offHeap.size"
  private val Heap = "spark.executor.memory"
  private val Overhead = "spark.executor.memoryOverhead"
  private val Vectors = "spark.sql.columnVector.offheap.enabled"
  private val K8s = "k8s://cluster"

  private def confOf(master: String, settings: Seq[(String, String)]) =
    new SparkConf(false).setMaster(master).setAll(settings)

  private def plan(conf: SparkConf) = OffHeapPool.plan(conf, driverHeapBytes = 2300L << 20)

  private def sized(size: String, heap: String, overhead: String) =
    Map(On -> "true", Size -> size, Heap -> heap, Overhead -> overhead)

  // The master and the user's settings; then the pool in MiB and the settings that Accel makes.
  for ((master, user, mebibytes, made) <- Seq(
      ("local", Nil, 1200, Map(On -> "true", Size -> "1200m")),
      ("local[2]", Seq("spark.memory.fraction" -> "0.5"), 1000, Map(On -> "true", Size -> "1000m")),
      ("local[*]", Seq(On -> "true"), 1200, Map(On -> "true", Size -> "1200m")),
      ("local[2]", Seq(Size -> "1g"), 1024, Map(On -> "true")),
      ("local-cluster[2,1,2048]", Seq(Heap -> "1300m"), 600, Map(On -> "true", Size -> "600m")),
      ("spark://master:7077", Seq(Heap -> "8g"), 4735, Map(On -> "true", Size -> "4735m")),
      ("yarn", Seq(On -> "true", Size -> "3g", Heap -> "8g"), 3072, Map.empty),
      ("yarn", Nil, 434, sized("434m", "590m", "384m")),
      ("yarn", Seq(Heap -> "8g"), 4096, sized("4096m", "4096m", "819m")),
      ("yarn", Seq(Heap -> "8g", Size -> "1g"), 1024, sized("", "7168m", "819m") - Size),
      (K8s, Seq(Heap -> "8g", Overhead -> "2g"), 4096, sized("4096m", "4096m", "2048m")),
      (
        K8s,
        Seq(Heap -> "10g", "spark.kubernetes.memoryOverheadFactor" -> "0.4"),
        5120,
        sized("5120m", "5120m", "4096m"))
    )) {
    test(s"$master with ${user.mkString("[", ", ", "]")}") {
      val pool = plan(confOf(master, user)).fold(fail(_), identity)
      assert(pool.bytes == mebibytes.toLong << 20)
      assert(pool.settings - Vectors == made)
      assert(pool.explanation.contains(s"$mebibytes MiB"))
    }
  }

  test("column vectors stay where they would be without Accel") {
    for (master <- Seq("local", "yarn", "spark://master:7077");
      user <- Seq(Nil, Seq(Size -> "128m"), Seq(On -> "true"), Seq(Vectors -> "true"))) {
      val conf = confOf(master, user)
      val before = conf.get(COLUMN_VECTOR_OFFHEAP_ENABLED)
      conf.setAll(plan(conf).fold(fail(_), _.settings))
      assert(conf.get(COLUMN_VECTOR_OFFHEAP_ENABLED) == before, s"$master with $user")
    }
  }

  test("there is no pool where the user forbids one, or the heap cannot spare it") {
    assert(plan(confOf("local", Seq(On -> "false"))) == Left(s"$On is false"))
    assert(plan(confOf("local", Seq(Size -> "0"))) == Left(s"$Size is 0"))
    assert(plan(confOf("yarn", Seq(Heap -> "512m"))).left.exists(_.contains("cannot spare")))
  }

  test("the container that Spark requests stays the same size") {
    def containerMiB(conf: SparkConf) =
      try {
        ResourceProfile.clearDefaultProfile()
        SparkApi.containerMiB(conf)
      } finally ResourceProfile.clearDefaultProfile()
    for (heap <- Seq("600m", "1g", "5000m", "64g")) {
      val conf = confOf("yarn", Seq(Heap -> heap))
      val before = containerMiB(conf)
      assert(containerMiB(conf.setAll(plan(conf).fold(fail(_), _.settings))) == before)
    }
  }
}
