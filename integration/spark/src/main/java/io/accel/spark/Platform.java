package io.accel.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** The versions of Java, Scala and Spark that a jar needs, or that are running. */
public final class Platform {
  /** A file that is always in the same jar as the sidecars and the libraries that Accel bundles. */
  public static final String LIBRARIES = "io/accel/proto/Hello.class";

  private final int javaRelease;
  private final String scalaLine;
  private final String sparkLine;

  /** Takes versions as their owners spell them, such as 1.8, 2.12.18 and 3.5.5-amzn-1. */
  public Platform(String java, String scala, String spark) {
    javaRelease = Integer.parseInt(java.replaceFirst("^1[.]", ""));
    scalaLine = majorAndMinor(scala);
    sparkLine = majorAndMinor(spark);
  }

  public static Platform running() {
    return new Platform(
        System.getProperty("java.specification.version"),
        scala.util.Properties.versionNumberString(),
        org.apache.spark.package$.MODULE$.SPARK_VERSION());
  }

  public static Platform ofJar() throws IOException {
    Properties build = new Properties();
    try (InputStream file = Platform.class.getResourceAsStream("build.properties")) {
      build.load(file);
    }
    return new Platform("17", build.getProperty("scala"), build.getProperty("spark"));
  }

  /** The name of the jar that is built for this Spark and Scala. */
  public String jarName() {
    return "accel-spark-" + sparkLine + "_" + scalaLine + ".jar";
  }

  /** Why a jar that needs the given versions cannot run on this platform, or null if it can. */
  public String whyNot(Platform needed) {
    if (!jarName().equals(needed.jarName())) {
      return String.format(
          "%s is for Spark %s with Scala %s, and this is Spark %s with Scala %s",
          needed.jarName(), needed.sparkLine, needed.scalaLine, sparkLine, scalaLine);
    }
    if (javaRelease < needed.javaRelease) {
      return "it needs Java " + needed.javaRelease + " or later, and this is Java " + javaRelease;
    }
    return null;
  }

  private static String majorAndMinor(String version) {
    return version.replaceFirst("^(\\d+[.]\\d+).*", "$1");
  }
}
