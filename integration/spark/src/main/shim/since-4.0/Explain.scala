package org.apache.spark.sql.accel.shim

import java.lang.invoke.MethodHandles

import scala.util.{Try, Using}

import org.apache.spark.SparkConf
import org.apache.spark.sql.{ExtendedExplainGenerator, SparkSessionExtensions}
import org.apache.spark.sql.internal.SQLConf.EXTENDED_EXPLAIN_PROVIDERS

/** Adds Accel's section to EXPLAIN, to `Dataset.explain` and to the plans in the Spark UI. */
private[accel] object Explain {

  /** Accel's columnar rule, which writes the section. */
  trait Section extends ExtendedExplainGenerator {

    /** `AccelExplainProvider` cannot name this trait, so it finds the rule by this title. */
    override def title: String = "Accel"
  }

  def enable(conf: SparkConf): Try[Unit] = provider.map { name =>
    val providers = conf.get(EXTENDED_EXPLAIN_PROVIDERS).getOrElse(Nil) :+ name
    conf.set(EXTENDED_EXPLAIN_PROVIDERS, providers.distinct)
  }

  def inject(extensions: SparkSessionExtensions): Unit = ()

  /**
   * Defines `AccelExplainProvider` in Spark's own class loader, and returns its name.
   *
   * Every query loads the providers through its thread's class loader, and fails if one is missing.
   * On some threads, such as those of a Java parallel stream, that loader does not see `--jars`.
   */
  private lazy val provider: Try[String] = {
    val name = "org.apache.spark.sql.AccelExplainProvider"
    val neighbour = classOf[ExtendedExplainGenerator]
    def define = Using(getClass.getResourceAsStream(s"/${name.replace('.', '/')}.class")) { file =>
      MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup).defineClass(file.readAllBytes)
    }
    Try(Class.forName(name, false, neighbour.getClassLoader)).orElse(define).map(_ => name)
  }
}
