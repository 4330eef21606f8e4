package org.apache.spark.sql.accel.sql

import java.io.File
import java.nio.file.Files
import java.util.concurrent.TimeUnit
import java.util.spi.ToolProvider

import io.accel.spark.Platform
import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.util.Utils

/** The packaged jar, submitted as a user would, with executors in processes of their own. */
class ClusterSuite extends AnyFunSuite {
  private val jar = new File(s"../../dist/${Platform.running.jarName}")

  test("TPC-H runs natively on a cluster with only the jar and spark.plugins") {
    Tpch.missing.foreach(cancel(_))
    val sparkHome = sys.env.getOrElse("SPARK_HOME", cancel("SPARK_HOME is not set"))
    assume(jar.isFile, "make dist has not built the jar")

    val folder = Utils.createTempDir()
    val application = new File(folder, "tests.jar").getPath
    val classes = new File(getClass.getProtectionDomain.getCodeSource.getLocation.toURI).getPath
    val jarTool = ToolProvider.findFirst("jar").get
    assert(jarTool.run(System.out, System.err, "cf", application, "-C", classes, ".") == 0)

    val quickJvm = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
    val options = Seq(
      "--master" -> "local-cluster[2,1,2048]",
      "--jars" -> jar.getCanonicalPath,
      "--conf" -> "spark.plugins=io.accel.spark.AccelPlugin",
      // A user needs none of the remaining options. They only keep the test quick and quiet.
      "--conf" -> "spark.sql.shuffle.partitions=4",
      "--conf" -> s"spark.driver.extraJavaOptions=$quickJvm",
      "--conf" -> s"spark.executor.extraJavaOptions=$quickJvm",
      "--conf" -> "spark.ui.enabled=false",
      "--conf" -> "spark.log.level=WARN",
      "--conf" -> s"spark.sql.warehouse.dir=$folder",
      "--class" -> Tpch.getClass.getName.stripSuffix("$")
    )
    val command =
      s"$sparkHome/bin/spark-submit" +: options.flatMap(o => Seq(o._1, o._2)) :+ application
    val log = new File(folder, "log")
    val builder = new ProcessBuilder(command: _*).redirectErrorStream(true).redirectOutput(log)
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1")
    val submit = builder.start()
    try {
      val passed = submit.waitFor(15, TimeUnit.MINUTES) && submit.exitValue() == 0
      assert(passed, Files.readString(log.toPath).takeRight(20000))
    } finally submit.destroy()
  }
}
